"""Scores rules that track no mind, to show how much of a benchmark can be had without one."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tom_tasks.benchmarks.base import Benchmark
from tom_tasks.core.problem import Item, Reading
from tom_tasks.results import ngrams
from tom_tasks.results.controls import controls, with_guesses

_SEED = 1
_MOST_POSITIONS = 6
Rule = Callable[[Item], Reading]
"""Gives None where it has nothing to go by, and a guess then stands in."""


@dataclass(frozen=True)
class Audit:
    """Scores in the benchmark's headline metric."""

    metric: str
    chance: float
    shortcuts: dict[str, float]
    """The best comes first."""


def _best(item: Item, worth: Callable[[str], float | None]) -> Reading:
    """The one option that is worth most. A tie, or no worth at all, picks none."""
    found = {o: x for o in ngrams.options_of(item) if (x := worth(o)) is not None}
    best = [option for option, x in found.items() if x == max(found.values())]
    return best[0] if len(best) == 1 else None


def _named(item: Item, *, last: bool) -> Reading:
    def place(option: str) -> float | None:
        starts = ngrams.places_of(option, item.problem.story) if item.problem.choices else []
        return (starts[-1] if last else -starts[0]) if starts else None

    return _best(item, place)


def _at_position(position: int) -> Rule:
    return lambda item: next(iter(item.shown(_SEED).choices[position:]), None)


def _rules(benchmark: Benchmark, items: Sequence[Item]) -> Iterator[tuple[str, Rule]]:
    if lazy := benchmark.lazy_replies(items[0]):
        replies = {item.id: benchmark.lazy_replies(item) for item in items}
        for name in lazy:
            yield name, lambda item, name=name: replies[item.id][name]  # type: ignore[misc]
        return
    most = max(len(item.problem.choices) for item in items)
    for position in range(min(most, _MOST_POSITIONS)):
        yield f"option_{position + 1}", _at_position(position)
    yield "longest_option", lambda item: _best(item, len) if item.problem.choices else None
    yield "first_named", lambda item: _named(item, last=False)
    yield "last_named", lambda item: _named(item, last=True)
    answers = Counter(item.answer for item in items)
    # An answer that only a few items have would give itself away.
    common = {answer: times for answer, times in answers.items() if times >= len(items) / 50 > 1}
    yield "commonest_answer", lambda item: _best(item, common.get)
    yield "reality", lambda item: item.reality
    for name, with_story in (("ngrams_question", False), ("ngrams_story", True)):
        picks = ngrams.cross_validated(items, with_story=with_story)
        yield name, lambda item, picks=picks: picks.get(item.id)  # type: ignore[misc]


def rule_scores(benchmark: Benchmark, items: Sequence[Item], metric: str) -> dict[str, float]:
    """Each rule's score, the best first. A rule that applies to no item is left out."""
    found = {}
    for name, rule in _rules(benchmark, items):
        readings = [rule(item) for item in items]
        if any(reading is not None for reading in readings):
            found[name] = with_guesses(benchmark, items, readings)[metric]
    return dict(sorted(found.items(), key=lambda each: -each[1]))


def audit(benchmark: Benchmark) -> Audit:
    """The rules' scores in the headline metric, beside chance."""
    items = benchmark.load().items
    chance = controls(benchmark, items)["chance"]
    metric = next((name for name in benchmark.headline if name in chance), "accuracy")
    return Audit(metric, chance[metric], rule_scores(benchmark, items, metric))
