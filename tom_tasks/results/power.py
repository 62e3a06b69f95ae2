"""How large a difference a set of questions can detect, before any model has answered them."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.stats import t

from tom_tasks.benchmarks.base import Benchmark
from tom_tasks.core.problem import Item
from tom_tasks.results.compare import LEVEL, POWER, effective_number
from tom_tasks.results.grading import row_of
from tom_tasks.results.summary import scores
from tom_tasks.scorers.tally import Tally

DISAGREEMENT = 0.2
"""The share of questions, or of sets of them, on which two runs are taken to disagree."""
CORRELATION = 0.1
"""How alike the disagreements within one story are. Real runs of small models show about this."""


def _tallies(benchmark: Benchmark, items: Sequence[Item], *, right: bool) -> dict[str, Tally]:
    rows = [row_of(item, item.answer if right else None, (right, float(right))) for item in items]
    return scores(benchmark, rows)


def detectable(benchmark: Benchmark, items: Sequence[Item]) -> tuple[str, float | None]:
    """The headline metric, and the smallest difference in it that a paired test finds.

    The difference is None if there are too few stories to find any.
    """
    best, worst = (_tallies(benchmark, items, right=right) for right in (True, False))
    metric = next((name for name in benchmark.headline if name in best), "accuracy")
    if metric not in best:
        return metric, None
    high, low = best[metric], worst[metric]
    # A weight is how far the score moves when one question, or one set, goes from wrong to right.
    middle, step = (high.counts + low.counts).sum(axis=0) / 2, (high.counts - low.counts) / 2
    weights = high.formula(middle + step) - high.formula(middle - step)
    _, story = np.unique(np.array(high.clusters), return_inverse=True)
    if story.max() < 1:
        return metric, None
    by_story = np.bincount(story, weights)
    variance = (1 - CORRELATION) * (weights**2).sum() + CORRELATION * (by_story**2).sum()
    freedom = max(effective_number(np.bincount(story).tolist()) - 1, 1)
    errors = float(t.ppf(1 - LEVEL / 2, freedom) + t.ppf(POWER, freedom))
    # Runs that are far apart must disagree on at least as many questions as separate them.
    span = float(weights.sum())
    gap = max(errors * math.sqrt(DISAGREEMENT * variance), errors**2 * variance / span)
    return metric, gap if gap < span else None
