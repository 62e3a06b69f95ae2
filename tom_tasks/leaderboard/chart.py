"""Score against tokens, as coordinates for the page's SVG, which is the same on any machine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tom_tasks.leaderboard.entry import Entry
from tom_tasks.reports.lines import heading

_LEFT, _WIDTH, _BOTTOM, _HEIGHT = 50, 470, 230, 200
Z_95 = 1.96


@dataclass(frozen=True)
class Point:
    """One entry, with the ends of its 95% interval."""

    name: str
    x: int
    y: int
    low: int
    high: int


@dataclass(frozen=True)
class Chart:
    """Points, and the labels of the axes with their places."""

    metric: str
    points: list[Point]
    rows: list[tuple[int, int]]
    columns: list[tuple[str, int]]


def chart(entries: Sequence[Entry], metric: str) -> Chart | None:
    """None unless at least two entries have both figures."""
    shown = [entry for entry in entries if entry.tokens_per_item and metric in entry.metrics]
    if len(shown) < 2:
        return None
    most = 400 * math.ceil(max(entry.tokens_per_item for entry in shown) / 400)
    floor = min(0, 25 * math.floor(4 * min(entry.metrics[metric] for entry in shown)))

    def y(score: float) -> int:
        return round(
            _BOTTOM - _HEIGHT * (min(max(100 * score, floor), 100) - floor) / (100 - floor)
        )

    def point(entry: Entry) -> Point:
        score, margin = entry.metrics[metric], Z_95 * entry.metrics.get(f"{metric}_stderr", 0)
        x = round(_LEFT + _WIDTH * entry.tokens_per_item / most)
        name = f"{entry.model.name.rpartition('/')[2]}, {entry.method.label}"
        return Point(name, x, y(score), y(score - margin), y(score + margin))

    return Chart(
        heading(metric),
        [point(entry) for entry in shown],
        [(level, y(level / 100)) for level in range(floor, 101, 25)],
        [(f"{most * n // 4:,}", _LEFT + _WIDTH * n // 4) for n in range(5)],
    )
