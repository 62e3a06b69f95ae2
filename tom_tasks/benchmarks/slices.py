"""Slices that several benchmarks report under the same names."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from tom_tasks.core.problem import Item, Problem
from tom_tasks.scorers.rows import Row
from tom_tasks.scorers.tally import Tallies, grouped, mean, where

ORDERS = {"first_order": "1", "second_order": "2"}
CELLS = tuple(f"{order}_{belief}_belief" for order in ORDERS for belief in ("true", "false"))


def by_belief(rows: Sequence[Row]) -> Tallies:
    """Accuracy on true and on false beliefs."""
    return {f"{belief}_belief": mean(where(rows, belief=belief)) for belief in ("true", "false")}


def belief_cells(rows: Sequence[Row]) -> Tallies:
    """The four cells of order and belief in SSEToM's Table 1."""
    return {
        f"{name}_{metric}": tally
        for name, order in ORDERS.items()
        for metric, tally in by_belief(where(rows, order=order)).items()
    }


def with_set_sizes(items: Sequence[Item]) -> list[Item]:
    """Label each item that has a `set` with its size, so that a partial run can be told."""
    sizes = Counter(item.labels.get("set") for item in items)
    return [
        replace(item, labels=item.labels | {"set_size": str(sizes[item.labels["set"]])})
        if "set" in item.labels
        else item
        for item in items
    ]


def doubt(is_doubtful: object) -> dict[str, str]:
    """The label of an item whose gold answer is, or is not, open to doubt."""
    return {"doubtful": "yes" if is_doubtful else "no"}


def with_doubt_labels(items: Sequence[Item]) -> list[Item]:
    """Also doubt any item that repeats an option, or that the data answers in two ways."""
    answers: dict[Problem, set[object]] = defaultdict(set)
    for item in items:
        answers[item.problem].add(item.answer)

    def is_doubtful(item: Item) -> bool:
        repeats = len(set(item.problem.choices)) < len(item.problem.choices)
        return repeats or len(answers[item.problem]) > 1 or item.labels.get("doubtful") == "yes"

    return [replace(item, labels=item.labels | doubt(is_doubtful(item))) for item in items]


def whole_sets(rows: Sequence[Row]) -> tuple[list[list[Row]], int]:
    """The sets in which every question was asked, and how many others there are."""
    sets = grouped(rows, "set").values()
    whole = [
        members
        for members in sets
        if sum(row.fault != "missing" for row in members) == int(members[0].labels["set_size"])
    ]
    return whole, len(sets) - len(whole)
