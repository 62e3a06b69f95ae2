"""Recomputes an entry from its readings and the pinned data. Each refusal starts with its kind."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tom_tasks import registry
from tom_tasks.benchmarks.base import Benchmark
from tom_tasks.core.errors import TomTasksError
from tom_tasks.core.method import Method
from tom_tasks.core.problem import Item
from tom_tasks.core.responses import whole_characters
from tom_tasks.leaderboard.entry import Entry, EntryItem, FreeVerdict, decode, draft_entry
from tom_tasks.leaderboard.privacy import check_public
from tom_tasks.results.identity import is_built_in
from tom_tasks.results.run import Run, is_mock, merge
from tom_tasks.scorers.rows import Row, Trace, cluster_of
from tom_tasks.text.reading import READER_VERSION

_ANY_STAGE = "any"
_SPREADS = ("", "_stderr", "_std")
_RATES = ("unreadable_rate", "fallback_rate", "answered_by_code_rate", "answered_by_code_accuracy")


def make_entry(run: Run, note: str = "", revision: str | None = None, **stated: object) -> Entry:
    """A finished run as an entry, with metrics computed just as `verify` computes them.

    `stated` has the fields that no log holds, such as `code`.
    """
    draft = draft_entry(run, whole_characters(note), revision).model_copy(update=stated)
    check_eligible(draft)
    return draft.model_copy(update={"metrics": recompute(draft)})


def verify(entry: Entry, runs: Sequence[Run] | None = None) -> None:
    """Refuse an entry that is not what it claims. Given its runs, check against them too."""
    check_eligible(entry)
    expected = recompute(entry)
    # A release may add metrics, which an older entry cannot state.
    headline = registry.benchmark_class(entry.benchmark.name).headline
    shown = (name + suffix for name in (*headline, "accuracy") for suffix in _SPREADS)
    for name in (*entry.metrics, *(name for name in (*shown, *_RATES) if name in expected)):
        stated, found = entry.metrics.get(name), expected.get(name)
        if stated is None or found is None or not math.isclose(stated, found, abs_tol=1e-9):
            raise TomTasksError(
                f"edited score: {name} is {stated} in the entry, but its readings give {found}."
            )
    if runs is not None:
        _check_against_log(entry, runs)


def is_superseded(entry: Entry) -> bool:
    """Whether the benchmark has changed since, so that this release cannot recompute the entry."""
    return 1 <= entry.benchmark.version < registry.benchmark_class(entry.benchmark.name).version


def outdated(entry: Entry, newest_method: int | None = None) -> list[str]:
    """Each version that the entry was made with and that has been raised since.

    `newest_method` is for a plugin's method, whose current version the registry may not know.
    """
    known = registry.methods().get(entry.method.name)
    newest = known.version if known else newest_method or entry.method.version
    inner = innermost(entry)
    newest_inner = inner.version if inner else 0
    stated = entry.method.options.get("method_version")
    inner_version = stated if isinstance(stated, int) else newest_inner
    versions = (
        ("benchmark", entry.benchmark.version, is_superseded(entry)),
        (entry.method.name, entry.method.version, entry.method.version < newest),
        (inner.name if inner else "", inner_version, inner_version < newest_inner),
        ("reader", entry.reader, entry.reader < READER_VERSION),
    )
    return [f"{name} version {version}" for name, version, is_old in versions if is_old]


def _method(entry: Entry) -> Method | None:
    """The entry's method with its options checked. None if that takes a plugin's code."""
    record = entry.method
    if is_plugin(entry):
        return None
    options = {name: value for name, value in record.options.items() if name != "method_version"}
    try:
        if "prompts" in options:
            raise TomTasksError("A file of prompts is recorded by its fingerprint alone.")
        return registry.get_method(record.name, **options)
    except TomTasksError as error:
        raise TomTasksError(f"not a method: {error}") from None


def innermost(entry: Entry) -> Method | None:
    """The built-in method that does an entry's work, inside any that only wraps it."""
    method = _method(entry)
    return method and (method.wrapped or method)


def canonical(entry: Entry) -> Entry:
    """The entry with its options as a run records them, so that equal runs share a table."""
    check_eligible(entry)
    benchmark, method, given = entry.benchmark, _method(entry), entry.method.options
    if not is_superseded(entry):
        options = registry.get_benchmark(benchmark.name, **benchmark.options).changed()
        benchmark = benchmark.model_copy(update={"options": options})
    version = {name: value for name, value in given.items() if name == "method_version"}
    record = entry.method.model_copy(
        update={"options": method.changed() | version if method else given}
    )
    return entry.model_copy(update={"benchmark": benchmark, "method": record})


def _built_in_methods() -> set[str]:
    return {name for name, cls in registry.methods().items() if is_built_in(cls)}


def is_plugin(entry: Entry) -> bool:
    """Whether the entry's method is someone's own, whose code this project has not read."""
    return bool(entry.method.source) or entry.method.name not in _built_in_methods()


def check_eligible(entry: Entry) -> None:
    """Refuse what has no place on a leaderboard, whatever its figures."""
    check_public(entry)
    if mock := next(filter(is_mock, (entry.model.name, *entry.served_as)), None):
        raise TomTasksError(f"mock model: {mock} is a stand-in, and its score is no model's.")
    benchmark, method = entry.benchmark, entry.method
    if benchmark.origin == "sample" or benchmark.options.get("data") == "sample":
        raise TomTasksError("sample data: the packaged sample gives no benchmark score.")
    if benchmark.origin != "pinned" or "data" in benchmark.options:
        raise TomTasksError("unpinned data: others cannot check a run on your own file.")
    known = registry.methods().get(method.name)
    if method.oracle or (known and known.is_oracle):
        raise TomTasksError(
            f"not a method: {method.name} is an oracle baseline, given gold labels."
        )
    if method.version < 1 or (known and method.version > known.version):
        raise TomTasksError(
            f"unknown method version: {method.name} has no version {method.version} in tom-tasks."
        )
    if is_plugin(entry) and entry.has.fingerprints and not (entry.code and method.source):
        raise TomTasksError(
            f"no code: {method.name} is not built in, so its entry needs the fingerprint of its "
            "source and a link to it. Pass --code URL to `add`."
        )
    if method.source and method.name in _built_in_methods() and "method" not in method.options:
        raise TomTasksError(f"taken name: {method.name} is built in. Rename your method.")
    inner = innermost(entry)
    inner_version = method.options.get("method_version", 1)
    if inner and inner_version not in range(1, inner.version + 1):
        raise TomTasksError(
            f"unknown method version: {inner.name} has no version {inner_version} in tom-tasks."
        )
    if not 1 <= entry.reader <= READER_VERSION:
        raise TomTasksError(
            f"unknown reader version: it has {entry.reader}, and this release has {READER_VERSION}."
        )
    if entry.seeds != list(range(1, len(entry.seeds) + 1)):
        raise TomTasksError(f"picked seeds: they must run from 1 without gaps, not {entry.seeds}.")


def _pinned_items(entry: Entry, benchmark: Benchmark) -> dict[str, Item]:
    if entry.benchmark.version != benchmark.version:
        raise TomTasksError(
            f"other benchmark version: it has {entry.benchmark.version}, and this release has "
            f"{benchmark.version}."
        )
    data = benchmark.load()
    if data.sha256 != entry.benchmark.data_sha256:
        raise TomTasksError(f"wrong data hash: the pinned data has {data.sha256}.")
    items = {item.id: item for item in data.items}
    given = Counter(item.id for item in entry.items)
    for kind, ids in (
        ("repeated items", [item_id for item_id, times in given.items() if times > 1]),
        ("unknown items", [item_id for item_id in given if item_id not in items]),
        ("missing items (a partial run)", [item_id for item_id in items if item_id not in given]),
    ):
        if ids:
            raise TomTasksError(f"{kind}: {len(ids)}, starting with {ids[0]!r}.")
    if entry.benchmark.items != len(items):
        raise TomTasksError(
            f"edited count: it says {entry.benchmark.items} items, and has {len(items)}."
        )
    return items


def _rows(entry: Entry, stored: EntryItem, item: Item, benchmark: Benchmark) -> list[Row]:
    count = len(entry.seeds)
    faults, fell_back = stored.faults or [None] * count, stored.fell_back or [False] * count
    routes = stored.routes or [None] * count
    if not len(stored.readings) == len(faults) == len(fell_back) == len(routes) == count:
        raise TomTasksError(
            f"partial run: item {item.id} does not have one reading for each of {count} seeds."
        )
    if "error" in faults or "missing" in faults:
        raise TomTasksError(f"partial run: the call for item {item.id} failed. Run it again.")
    rows = []
    for seed, coded, fault, fell, route in zip(
        entry.seeds, stored.readings, faults, fell_back, routes, strict=True
    ):
        reading = decode(item, coded)
        if reading is not None and fault not in (None, "truncated"):
            raise TomTasksError(f"impossible reading: item {item.id} has an answer, but no reply.")
        correct, overlap = (
            (coded.right, coded.overlap)
            if isinstance(coded, FreeVerdict)
            else benchmark.judge(item, reading)
        )
        trace = Trace(
            stages={_ANY_STAGE: fell}, sees_truncation=entry.sees_truncation, answered_by=route
        )
        rows.append(
            Row(
                item.id,
                seed,
                cluster_of(item),
                item.labels,
                reading,
                correct,
                fault,
                overlap,
                trace=trace,
            )
        )
    return rows


def as_run(entry: Entry) -> Run:
    """An entry with its pinned items and a row for each reading. It has no replies."""
    benchmark = registry.get_benchmark(entry.benchmark.name, **entry.benchmark.options)
    items = _pinned_items(entry, benchmark)
    rows = [
        row for stored in entry.items for row in _rows(entry, stored, items[stored.id], benchmark)
    ]
    records = entry.harness, entry.model, entry.benchmark, entry.method
    return Run(*records, entry.date, {(row.id, row.seed): row for row in rows}, items=items)


def recompute(entry: Entry) -> dict[str, float]:
    """The metrics that an entry's readings give."""
    metrics = as_run(entry).metrics
    return {
        name: round(x, 12)
        for name, x in metrics.items()
        if not name.startswith(f"fallback_{_ANY_STAGE}")
    }


def _check_against_log(entry: Entry, runs: Sequence[Run]) -> None:
    """Compare with the replies. An older reader is gone, so its logged readings stand in."""
    wanted = (entry.harness, entry.model.name, entry.model.settings, entry.benchmark, entry.method)
    alike = [
        run
        for run in runs
        if (run.harness, run.model.name, run.model.settings, run.benchmark, run.method) == wanted
        and (not entry.has.fingerprints or run.model.weights == entry.model.weights)
    ]
    if alike:
        items = _pinned_items(entry, alike[0].scorer)
        alike = [replace(run, items=items) for run in alike]
    if entry.reader == READER_VERSION:
        alike = merge(run.read_again() for run in alike)
    run = next((run for run in alike if run.reader == entry.reader or not run.rows), None)
    if run is None:
        raise TomTasksError(
            "other run: the logs hold none with this model, settings, benchmark, method and reader."
        )
    original = draft_entry(run).model_copy(update={"code": entry.code, "format": entry.format})
    check_eligible(original)
    logged = {item.id: item for item in original.items}
    for item in entry.items:
        if item != logged[item.id].model_copy(update={} if entry.has.routes else {"routes": []}):
            raise TomTasksError(
                f"edited reading: item {item.id} is not what the log's replies say."
            )
    if entry.cost != original.cost:
        raise TomTasksError(f"edited cost: the log has {original.cost}.")
