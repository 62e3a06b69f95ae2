"""Diagnostics: did a method fail at seeing, or at answering?"""

import re
from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np

from tom_tasks.core.problem import Item
from tom_tasks.scorers.rows import Perception, Row
from tom_tasks.scorers.tally import Counts, Tallies, Tally, confusion, mean, where
from tom_tasks.text.events import split_events

ERRORS = ("wide_range", "lacks_relevant", "lacks_irrelevant")
"""SSEToM's three kinds of perception error, the gravest first."""
_COMMON = {"the", "and", "that", "for", "about", "with", "was", "are", "what", "who", "their"}


def perceived(item: Item, name: str) -> set[int]:
    """The events that a character really perceives."""
    wanted = name.casefold()
    events = enumerate(item.perceivers or ())
    return {index for index, names in events if any(n.casefold() == wanted for n in names)}


def compare_views(item: Item, views: dict[str, list[int] | None]) -> Perception | None:
    """A method's views against the gold ones. A view that is missing or unusable scores zero."""
    if item.perceivers is None or item.labels.get("order") == "0":
        return None
    usable = [
        (set(kept), perceived(item, name)) for name, kept in views.items() if kept is not None
    ]
    zeros = [0.0] * (max(len(views), 1) - len(usable))
    return Perception(
        precision=fmean([len(k & g) / len(k) if k else float(not g) for k, g in usable] + zeros),
        recall=fmean([len(k & g) / len(g) if g else 1.0 for k, g in usable] + zeros),
        too_wide=any(kept - gold for kept, gold in usable),
        missing=any(gold - kept for kept, gold in usable),
        unusable=bool(zeros),
        error="unusable" if zeros else _error(usable, relevant_events(item)),
    )


def relevant_events(item: Item) -> set[int]:
    """The events that bear on the answer.

    They name an option beside something in the question or, where none does, share most words
    with the question's topic and answer. People's names count for nothing.
    """
    problem = item.problem
    names = {name.casefold() for names in item.perceivers or () for name in names}

    def words(*texts: str) -> set[str]:
        return set(re.findall(r"\w{3,}", " ".join(texts).casefold())) - names - _COMMON

    events = [words(text) for text in split_events(problem.story, problem.kind)]
    asked, options = words(problem.question), [words(choice) for choice in problem.choices]
    placing = {
        index
        for index, event in enumerate(events)
        if any(option and option <= event and event & asked - option for option in options)
    }
    matter = words(problem.topic or problem.question, *problem.choices)
    shared = [len(event & matter) for event in events]
    return placing or {n for n, size in enumerate(shared) if size and 2 * size >= max(shared)}


def _error(views: list[tuple[set[int], set[int]]], relevant: set[int]) -> str:
    found = {
        "wide_range": any((kept - gold) & relevant for kept, gold in views),
        "lacks_relevant": any((gold - kept) & relevant for kept, gold in views),
        "lacks_irrelevant": any(gold - kept for kept, gold in views),
    }
    return next((kind for kind in ERRORS if found[kind]), "none")


def _matthews(sums: Counts) -> Counts:
    neither, answer_only, view_only, both = np.moveaxis(sums, -1, 0)
    spread = (
        (both + view_only) * (both + answer_only) * (neither + view_only) * (neither + answer_only)
    )
    return np.asarray((both * neither - view_only * answer_only) / np.sqrt(spread))


def _correlation(rows: Sequence[Row]) -> Tally | None:
    """None where perception or the answer never varies, because it is undefined there."""

    def cell(row: Row) -> int:
        return 2 * bool(row.perception and row.perception.is_right) + row.correct

    cells = set(map(cell, rows))
    varies = len({n // 2 for n in cells}) == len({n % 2 for n in cells}) == 2
    return confusion(rows, cell, 4, _matthews) if varies else None


def perception_metrics(rows: Sequence[Row]) -> Tallies:
    """The diagnostics over the rows that have gold perceivers."""
    judged = [row for row in rows if row.perception]

    def field(name: str) -> Callable[[Row], float]:
        return lambda row: float(getattr(row.perception, name))

    names = ("precision", "recall", "exact", "too_wide", "missing", "unusable")
    metrics: Tallies = {f"perception_{name}": mean(judged, field(name)) for name in names}
    metrics["perception_answer_mcc"] = _correlation(judged)
    graded = [row for row in judged if row.perception and row.perception.error]

    def has(kind: str) -> Callable[[Row], float]:
        return lambda row: bool(row.perception and row.perception.error == kind)

    metrics["perception_accuracy"] = mean(graded, field("is_right"))
    metrics |= {f"perception_{kind}": mean(graded, has(kind)) for kind in ERRORS}
    for belief in ("true", "false"):
        group = where(graded, belief=belief)
        metrics[f"perception_answer_mcc_{belief}_belief"] = _correlation(group)
    return metrics
