"""How far one method is from another on the same questions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean

from scipy.stats import t

from tom_tasks.results.run import Key, Run
from tom_tasks.results.summary import by_seed, scores
from tom_tasks.scorers.rows import Row
from tom_tasks.scorers.tally import Tally, cluster_index, jackknife, mean, seed_mean_without_each

_NO_SPREAD = 1e-12


@dataclass(frozen=True)
class Difference:
    """A difference in one metric. `margin` is half of its 95% interval."""

    value: float
    margin: float | None
    stories: int
    seeds: int
    p: float | None = None
    """Two-sided, from the same t distribution as the interval."""


def difference(
    run: Run, baseline: Run, metric: str, *, among: Collection[Key] | None = None
) -> Difference | None:
    """Paired over the items and seeds that both runs have, and clustered by story.

    `among` narrows those to a slice, whose accuracy is then compared.
    """
    common = run.rows.keys() & baseline.rows.keys() if among is None else among

    def tally_of(side: Run, rows: list[Row]) -> Tally | None:
        return scores(side.scorer, rows).get(metric) if among is None else mean(rows)

    ours, theirs = (
        [
            tally
            for rows in by_seed(side.rows[key] for key in common).values()
            if (tally := tally_of(side, rows))
        ]
        for side in (run, baseline)
    )
    if not ours or len(ours) != len(theirs):
        return None
    index = cluster_index([*ours, *theirs])
    error = jackknife(seed_mean_without_each(ours, index) - seed_mean_without_each(theirs, index))
    value = fmean(tally.value for tally in ours) - fmean(tally.value for tally in theirs)
    margin = None if error is None else float(t.ppf(0.975, len(index) - 1)) * error
    p = None if error is None else _p_value(value, error, len(index))
    return Difference(value, margin, len(index), len(ours), p)


def _p_value(value: float, error: float, stories: int) -> float:
    if error < _NO_SPREAD:  # Every story moved alike, so a sign test stands in.
        return 1.0 if abs(value) < _NO_SPREAD else 2.0 ** (1 - stories)
    return 2 * float(t.sf(abs(value) / error, stories - 1))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """The p-values corrected for their number, by Holm's method."""
    rising = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    scaled = accumulate(((len(rising) - rank) * p for rank, (p, _) in enumerate(rising)), max)
    corrected = {place: min(p, 1.0) for (_, place), p in zip(rising, scaled, strict=True)}
    return [corrected.get(place) for place in range(len(p_values))]
