"""Scores an entry's readings again, on the pinned data. Each refusal starts with its kind."""

import math
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cache

from tom_tasks import registry
from tom_tasks.benchmarks.base import Benchmark, Data
from tom_tasks.core.errors import TomTasksError
from tom_tasks.core.problem import Item
from tom_tasks.leaderboard.entry import Entry, EntryItem, FreeVerdict, decode, questions_fingerprint
from tom_tasks.results.grading import row_of
from tom_tasks.results.run import Run
from tom_tasks.scorers.rows import Row, Trace

_ANY_STAGE = "any"


@cache
def _loaded(benchmark: Benchmark) -> Data:
    return benchmark.load()


def has_earlier_benchmark(entry: Entry) -> bool:
    """Whether the benchmark's version has risen since the entry was made."""
    return entry.benchmark.version < registry.benchmark_class(entry.benchmark.name).version


def _pinned_items(entry: Entry, data: Data) -> dict[str, Item]:
    items = {item.id: item for item in data.items}
    given = Counter(item.id for item in entry.items)
    for kind, ids in (
        ("repeated items", [item_id for item_id, times in given.items() if times > 1]),
        ("unknown items", [item_id for item_id in given if item_id not in items]),
        ("missing items (a partial run)", [item_id for item_id in items if item_id not in given]),
    ):
        if ids:
            raise TomTasksError(f"{kind}: {len(ids)}, starting with {ids[0]!r}.")
    return items


def _rows(entry: Entry, stored: EntryItem, item: Item, benchmark: Benchmark) -> list[Row]:
    count = len(entry.seeds)
    faults, fell_back = stored.faults or [None] * count, stored.fell_back or [False] * count
    routes = stored.routes or [None] * count
    if not len(stored.readings) == len(faults) == len(fell_back) == len(routes) == count:
        raise TomTasksError(f"partial run: item {item.id} needs one reading for each seed.")
    if "error" in faults or "missing" in faults:
        raise TomTasksError(f"partial run: the call for item {item.id} failed. Run it again.")
    rows = []
    for seed, coded, fault, fell, route in zip(
        entry.seeds, stored.readings, faults, fell_back, routes, strict=True
    ):
        reading = decode(item, coded)
        if reading is not None and fault not in (None, "truncated"):
            raise TomTasksError(f"impossible reading: item {item.id} has an answer, but no reply.")
        verdict = (
            (coded.right, coded.overlap)
            if isinstance(coded, FreeVerdict)
            else benchmark.judge(item, reading)
        )
        trace = Trace(
            stages={_ANY_STAGE: fell}, sees_truncation=entry.sees_truncation, answered_by=route
        )
        rows.append(row_of(item, reading, verdict, seed=seed, fault=fault, trace=trace))
    return rows


def as_run(entry: Entry) -> Run:
    """An entry with its pinned items and a row for each reading. It has no replies.

    If the benchmark has changed so that the readings no longer fit it, the run has no rows, and
    its metrics are those that the entry states.
    """
    records = entry.harness, entry.model, entry.benchmark, entry.method
    stated = Run(*records, entry.date, logged_metrics=entry.metrics, reader=entry.reader)
    benchmark = registry.get_benchmark(entry.benchmark.name, **entry.benchmark.options)
    data, answered = _loaded(benchmark), {item.id for item in entry.items}
    if entry.is_elsewhere:  # Its authors chose which questions to ask.
        data = replace(data, items=[item for item in data.items if item.id in answered])

    def rescored() -> Run:
        items = _pinned_items(entry, data)
        rows = (r for each in entry.items for r in _rows(entry, each, items[each.id], benchmark))
        return replace(stated, items=items, rows={(row.id, row.seed): row for row in rows})

    if entry.questions == questions_fingerprint(data.items):
        return rescored()
    if not has_earlier_benchmark(entry):
        if data.sha256 != entry.benchmark.data_sha256:
            raise TomTasksError(f"wrong data hash: the pinned data has {data.sha256}.")
        return rescored()
    with suppress(TomTasksError):
        run = rescored()
        if math.isclose(run.metrics["accuracy"], entry.metrics.get("accuracy", -1), abs_tol=1e-9):
            return run
    return stated


def entry_metrics(run: Run) -> dict[str, float]:
    """The metrics of a rescored run, as an entry states them."""
    own = f"fallback_{_ANY_STAGE}"
    return {name: round(x, 12) for name, x in run.metrics.items() if not name.startswith(own)}
