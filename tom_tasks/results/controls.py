"""Rows to read a score against, which need no model: chance, always-reality, and code only."""

from collections.abc import Collection
from math import lcm

from tom_tasks.benchmarks.base import Benchmark
from tom_tasks.core.calls import Reply
from tom_tasks.core.episode import Episode
from tom_tasks.core.method import Method
from tom_tasks.core.problem import Item, Reading, digest
from tom_tasks.core.scheduler import Call, Scheduler
from tom_tasks.registry import methods
from tom_tasks.results.grading import row_of
from tom_tasks.results.record import MethodRecord
from tom_tasks.results.summary import scores
from tom_tasks.text.reading import read_reply

_MOST_DRAWS = 120
_DRAWS_FOR_SETS = 12


def _guess(item: Item, draw: int, *, is_second_twin: bool) -> Reading:
    """Options are taken in rotation, so that over the draws accuracy is exactly chance.

    A pair's second twin slips by one option a round, so that every two guesses meet once.
    """
    if item.problem.form == "list":
        return tuple(name for name in item.names if int(digest(item.id, name, draw), 16) % 2)
    options = item.problem.choices or ("yes", "no")
    rounds = draw // len(options)
    start = rounds * is_second_twin if "pair" in item.labels else int(digest(item.id, rounds), 16)
    is_written = item.problem.form in ("free", "message")
    return None if is_written else options[(start + draw) % len(options)]


def with_guesses(
    benchmark: Benchmark, items: Collection[Item], readings: Collection[Reading]
) -> dict[str, float]:
    """The metrics of these readings, averaged over guesses in place of each None."""
    sizes = {len(item.problem.choices) or 2 for item in items}
    has_sets = any("set" in item.labels or "pair" in item.labels for item in items)
    draws = min(lcm(*sizes, _DRAWS_FOR_SETS if has_sets else 2), _MOST_DRAWS)
    draws = draws if None in readings else 1
    totals: dict[str, float] = {}
    last_of_pair = {item.labels.get("pair"): item.id for item in items}
    seconds = set(last_of_pair.values())
    for draw in range(draws):
        guessed = (
            _guess(item, draw, is_second_twin=item.id in seconds) if reading is None else reading
            for item, reading in zip(items, readings, strict=True)
        )
        rows = [row_of(i, x, benchmark.judge(i, x)) for i, x in zip(items, guessed, strict=True)]
        for metric, tally in scores(benchmark, rows).items():
            totals[metric] = totals.get(metric, 0.0) + tally.value / draws
    return totals


def controls(benchmark: Benchmark, items: Collection[Item]) -> dict[str, dict[str, float]]:
    """The metrics of each control. Always-reality guesses where no answer is the real one."""
    found = {"chance": with_guesses(benchmark, items, [None] * len(items))}
    if any(item.reality is not None for item in items):
        found["always reality"] = with_guesses(benchmark, items, [item.reality for item in items])
    return found


def no_reader(benchmark: Benchmark, items: Collection[Item], method: Method) -> dict[str, float]:
    """What a system's code scores if the model reads nothing and its answering calls guess."""
    readings: dict[str, Reading] = {}

    def done(episode: Episode) -> None:
        item = episode.item
        readings[item.id] = read_reply(episode.answer.text, item.shown(1), item.names)

    def blank(calls: list[Call]) -> list[Reply]:
        return [Reply(method.blank_reply(call.request) or "") for call in calls]

    Scheduler(method, list(items), [1], done).drain(blank, batch=64)
    return with_guesses(benchmark, items, [readings[item.id] for item in items])


def system_in(record: MethodRecord) -> Method | None:
    """The system that a run used, alone or inside a wrapper, if this release has its code."""
    known = methods().get(record.name)
    if known is None or record.source or record.version != known.version:
        return None
    method = known(**known.own(record.options))
    inner = method.wrapped or method
    is_current = record.options.get("method_version", inner.version) == inner.version
    return inner if inner.is_system and is_current else None
