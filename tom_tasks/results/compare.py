"""How far one method is from another on the same questions."""

from dataclasses import dataclass
from statistics import fmean

from scipy.stats import t

from tom_tasks.results.run import Run
from tom_tasks.results.summary import by_seed, scores
from tom_tasks.scorers.tally import cluster_index, jackknife, seed_mean_without_each


@dataclass(frozen=True)
class Difference:
    """A difference in one metric. `margin` is half of its 95% interval."""

    value: float
    margin: float | None
    stories: int
    seeds: int


def difference(run: Run, baseline: Run, metric: str) -> Difference | None:
    """Paired over the items and seeds that both runs have, and clustered by story."""
    common = run.rows.keys() & baseline.rows.keys()
    ours, theirs = (
        [
            tally
            for rows in by_seed(side.rows[key] for key in common).values()
            if (tally := scores(side.scorer, rows).get(metric))
        ]
        for side in (run, baseline)
    )
    if not ours or len(ours) != len(theirs):
        return None
    index = cluster_index([*ours, *theirs])
    error = jackknife(seed_mean_without_each(ours, index) - seed_mean_without_each(theirs, index))
    value = fmean(tally.value for tally in ours) - fmean(tally.value for tally in theirs)
    margin = None if error is None else float(t.ppf(0.975, len(index) - 1)) * error
    return Difference(value, margin, len(index), len(ours))
