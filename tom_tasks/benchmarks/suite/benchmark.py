"""The suite's items and `tom_score`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, zip_longest

from tom_tasks.benchmarks.about import About
from tom_tasks.benchmarks.base import Benchmark, Data, Files
from tom_tasks.benchmarks.slices import by_belief
from tom_tasks.benchmarks.sources import Source
from tom_tasks.benchmarks.suite.parts import PARTS
from tom_tasks.core.errors import TomTasksError
from tom_tasks.core.problem import Item
from tom_tasks.scorers.rows import Row, cluster_of
from tom_tasks.scorers.tally import Tallies, mean, mean_of, where

_PART_SIZE = 100
_MINI_PART_SIZE = 14


class Suite(Benchmark):
    """Ten kinds of question in one score, on which guessing earns nothing."""

    name = "tom_suite"
    about = About(
        title="The suite",
        licence="That of each part; some are non-commercial",
        source="Nine of the other benchmarks",
        headline=("tom_score", *PARTS),
    )
    mini_size = _PART_SIZE

    def sources(self) -> list[Source]:
        found = (part.benchmark(**part.options).sources() for part in PARTS.values())
        return list(dict.fromkeys(chain.from_iterable(found)))

    def citations(self) -> dict[str, str]:
        each = (part.benchmark(**part.options).citations() for part in PARTS.values())
        return {name: work for cited in each for name, work in cited.items()}

    def load_all(self) -> Data:
        if self.data not in (None, "sample"):
            raise TomTasksError("tom_suite is frozen, and takes its files from TOM_TASKS_DATA.")
        return Data.of_items(self.read({}), "sample" if self.data else "pinned")

    def read(self, files: Files) -> list[Item]:
        size = _MINI_PART_SIZE if self.split == "mini" else _PART_SIZE
        parts = [_part(name, self.data, 1 if self.data else size) for name in PARTS]
        # In turn, so that a run with --limit meets every part.
        return [item for item in chain.from_iterable(zip_longest(*parts)) if item]

    def stratum(self, item: Item) -> tuple[object, str]:
        return item.labels["part"], item.id

    def metrics(self, rows: Sequence[Row]) -> Tallies:
        parts = {name: mean(where(rows, part=name), _above_chance) for name in PARTS}
        whole = {"tom_score": mean_of(list(parts.values()))}
        return whole | parts | {"accuracy": mean(rows)} | by_belief(rows)


def _above_chance(row: Row) -> float:
    chance = 1 / int(row.labels["options"])
    return (row.correct - chance) / (1 - chance)


@cache
def _part(name: str, data: str | None, size: int) -> tuple[Item, ...]:
    """Whole units of sound questions, until there are `size` questions."""
    part, taken = PARTS[name], list[Item]()
    source = part.benchmark(data=data, **part.options)
    sound = [item for item in source.load().items if item.labels["doubtful"] == "no"]
    for unit in part.units(sound):
        if len(taken) >= size:
            break
        taken += [_in_suite(item, name, source.name) for item in unit]
    return tuple(taken)


def _in_suite(item: Item, part: str, benchmark: str) -> Item:
    labels = {"part": part, "options": str(len(item.problem.choices) or 2)}
    if item.reality is not None:
        labels["belief"] = "true" if item.answer == item.reality else "false"
    cluster = f"{benchmark}/{cluster_of(item)}"
    return replace(item, id=f"{part}/{item.id}", labels=labels, cluster=cluster, perceivers=None)
