"""Grades replies. Both harnesses, `tom-tasks score` and the leaderboard come through here."""

from typing import Any

from tom_tasks.benchmarks.base import Benchmark
from tom_tasks.core.calls import Reply
from tom_tasks.core.episode import cleaned
from tom_tasks.core.problem import Item, Reading, digest
from tom_tasks.scorers.messages import checked
from tom_tasks.scorers.perception import compare_views
from tom_tasks.scorers.rows import Row, Trace, cluster_of
from tom_tasks.text.reading import READER_VERSION, read_reply


def row_of(
    item: Item, reading: Reading, verdict: tuple[bool, float | None], *, seed: int = 1, **rest: Any
) -> Row:
    """The row of a reading that `Benchmark.judge` has judged. `rest` are further fields."""
    correct, overlap = verdict
    rest |= {"overlap": overlap, "message": checked(item, reading)}
    return Row(item.id, seed, cluster_of(item), item.labels, reading, correct, **rest)


def grade(
    benchmark: Benchmark, item: Item, seed: int, reply: Reply, trace: Trace | None = None
) -> Row:
    """Read a reply, without sight of the gold answer, and then judge the reading."""
    reply = cleaned(reply)
    answered = reply.fault in (None, "truncated", "empty")
    text = reply.text if answered else ""
    problem = item.shown(seed)
    reading = read_reply(text, problem, item.names)
    official = benchmark.official(item, problem, text)
    if official and not answered:
        official = (None, False)
    return row_of(
        item,
        reading,
        benchmark.judge(item, reading),
        seed=seed,
        fault=reply.fault,
        official=official,
        trace=trace,
        perception=compare_views(item, trace.views) if trace and trace.views is not None else None,
        reader=READER_VERSION,
        order=digest(*problem.choices)[:8] if problem.choices else "",
    )
