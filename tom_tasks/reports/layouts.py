"""The tables of a report, and its warnings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from tom_tasks import registry
from tom_tasks.benchmarks.slices import CELLS
from tom_tasks.reports.table import Cell, Figure, Table
from tom_tasks.results.compare import difference
from tom_tasks.results.names import benchmark_names, method_names, model_names
from tom_tasks.results.run import Run
from tom_tasks.results.summary import spent
from tom_tasks.text.reading import READER_VERSION

_HIGH = 0.05
_HIGH_FALLBACK = 0.10
_OPTIONS_IN_SHORT_LABEL = ("data", "split")
_CELL_NAMES = ("1st true", "1st false", "2nd true", "2nd false")
_FAULTS = {
    "unreadable_rate": "of replies are unreadable and count as wrong",
    "truncated_rate": "of replies were cut off; raise reasoning_room or --max-tokens",
    "empty_rate": "of replies are empty",
    "content_filter_rate": "of replies were blocked by a content filter",
    "context_overflow_rate": "of prompts were over the context window",
    "stage_truncated_rate": "of items had a stage cut off",
    "stage_empty_rate": "of items had an empty stage",
}


def figure(metrics: Mapping[str, float], name: str) -> Figure | None:
    """A metric with its deviation over seeds."""
    return Figure(metrics[name], metrics.get(f"{name}_std")) if name in metrics else None


def heading(metric: str) -> str:
    """A metric's name in a table."""
    return metric.replace("all_star", "ALL*").replace("_", " ")


@dataclass(frozen=True)
class Line:
    """A run under the names that set it apart from the others in its report."""

    run: Run
    benchmark: str
    model: str
    method: str


def _short_labels(runs: Sequence[Run]) -> list[str]:
    """Short names, unless two variants would share one. Each table of scores has the full name."""
    short = {}
    for run in runs:
        record, kept = run.benchmark, _OPTIONS_IN_SHORT_LABEL + run.scorer.short_label_options
        options = {name: value for name, value in record.options.items() if name in kept}
        short[record.label] = record.model_copy(update={"options": options}).label
    alike = Counter(short.values())
    labels = [run.benchmark.label for run in runs]
    return [short[label] if alike[short[label]] == 1 else label for label in labels]


def name_runs(runs: Sequence[Run]) -> list[Line]:
    """The runs in table order: by model, then in the order in which methods are registered."""
    benchmarks = benchmark_names(runs, _short_labels(runs))
    marked = [run.model.name + (" [mock, not a model]" if run.is_mock else "") for run in runs]
    models, methods = model_names(runs, marked), method_names(runs)
    order = {name: place for place, name in enumerate(registry.methods())}
    lines = [Line(*each) for each in zip(runs, benchmarks, models, methods, strict=True)]
    return sorted(
        lines,
        key=lambda x: (x.benchmark, x.model, order.get(x.run.method.name, len(order)), x.method),
    )


def by_benchmark(lines: Sequence[Line]) -> dict[str, list[Line]]:
    """Lines that may be compared with one another."""
    groups = defaultdict(list)
    for line in lines:
        groups[line.benchmark].append(line)
    return groups


def _headline(lines: Sequence[Line]) -> list[str]:
    names = lines[0].run.scorer.headline
    return [name for name in names if any(name in x.run.metrics for x in lines)] or ["accuracy"]


def _method(line: Line) -> str:
    return line.method + (" [partial]" if line.run.is_partial else "")


def _scores(benchmark: str, lines: Sequence[Line]) -> Table:
    names = _headline(lines)
    rows: list[list[Cell]] = [
        [
            x.model,
            _method(x),
            len(x.run.seeds) or None,
            *(figure(x.run.metrics, name) for name in names),
        ]
        for x in lines
    ]
    # A name that tells versions apart must stay, even where the full label is longer.
    tells_apart = re.search(r"\b(?:version|sha256|reader)=", benchmark)
    return Table(
        benchmark if tells_apart else max(benchmark, lines[0].run.benchmark.label, key=len),
        ["model", "method", "seeds", *map(heading, names)],
        rows,
        "Percent: mean ± sample standard deviation over seeds.",
    )


def _belief_cells(lines: Sequence[Line]) -> Table:
    having = [line for line in lines if any(cell in line.run.metrics for cell in CELLS)]
    benchmarks = list(by_benchmark(having))
    grid: dict[tuple[str, str], dict[str, Run]] = defaultdict(dict)
    for line in having:
        grid[line.model, _method(line)][line.benchmark] = line.run
    rows: list[list[Cell]] = [
        [
            *names,
            *(
                figure(runs[b].metrics, cell) if b in runs else None
                for b in benchmarks
                for cell in CELLS
            ),
        ]
        for names, runs in grid.items()
    ]
    header = ["model", "method", *(f"{b} {name}" for b in benchmarks for name in _CELL_NAMES)]
    return Table("Order by belief", header, rows, "The layout of SSEToM's Table 1.")


def _differences(lines: Sequence[Line], baseline: str) -> Table:
    rows: list[list[Cell]] = []
    for group in by_benchmark(lines).values():
        metric = _headline(group)[0]
        bases = {line.model: line for line in group if line.method == baseline}
        for line in group:
            base = bases.get(line.model)
            if base and base is not line and (gap := difference(line.run, base.run, metric)):
                low, high = (
                    None if gap.margin is None else Figure(gap.value + sign * gap.margin)
                    for sign in (-1, 1)
                )
                rows.append(
                    [
                        line.benchmark,
                        line.model,
                        _method(line),
                        heading(metric),
                        Figure(gap.value),
                        low,
                        high,
                        gap.stories,
                        gap.seeds,
                    ]
                )
    header = [
        "benchmark",
        "model",
        "method",
        "metric",
        "difference",
        "95% low",
        "95% high",
        "stories",
        "seeds",
    ]
    return Table(
        f"Difference from {baseline}",
        header,
        rows,
        "Points. Paired on shared items and seeds; the interval is clustered by story.",
    )


def _costs(lines: Sequence[Line]) -> Table:
    rates = ("unreadable_rate", "truncated_rate", "fallback_rate")
    rows: list[list[Cell]] = []
    for line in lines:
        metrics = line.run.metrics
        totals = (total or None for total in spent(line.run.rows.values()))
        shares = (Figure(metrics[name]) if name in metrics else None for name in rates)
        rows.append([line.benchmark, line.model, _method(line), *totals, *shares])
    header = [
        "benchmark",
        "model",
        "method",
        "calls",
        "input tokens",
        "output tokens",
        "unreadable",
        "truncated",
        "fall-back",
    ]
    return Table(
        "Cost and reliability",
        header,
        rows,
        "Calls and tokens are totals over all seeds. Rates are percent of items.",
    )


def _perception(lines: Sequence[Line]) -> Table:
    names = ("precision", "recall", "exact", "too_wide", "missing", "unusable", "answer_mcc")
    rows: list[list[Cell]] = [
        [
            x.benchmark,
            x.model,
            _method(x),
            *(figure(x.run.metrics, f"perception_{name}") for name in names),
        ]
        for x in lines
        if "perception_exact" in x.run.metrics
    ]
    return Table(
        "Perception",
        ["benchmark", "model", "method", *map(heading, names)],
        rows,
        "The events that a method kept, against the gold perceivers; all times 100.",
    )


def tables(lines: Sequence[Line], baseline: str = "vanilla") -> list[Table]:
    """Every table that has something to show."""
    scores = [_scores(benchmark, group) for benchmark, group in by_benchmark(lines).items()]
    others = [
        _belief_cells(lines),
        _differences(lines, baseline),
        _perception(lines),
        _costs(lines),
    ]
    return [table for table in (*scores, *others) if table.rows]


def _concerns(run: Run) -> Iterator[str]:
    metrics = run.metrics
    if not run.rows:
        yield "it was run without --log_samples, so it has no intervals, totals or items"
    if run.is_partial:
        whole = run.benchmark.items * max(len(run.seeds), 1)
        yield f"it covers {len(run.rows) or run.logged_items} of {whole} items"
    if unsent := run.model.settings.get("not_sent"):
        yield f"its provider does not take {' or '.join(unsent)}, so used its own default"
    if run.reader != READER_VERSION:
        yield f"its replies were read by reader version {run.reader}, and this is {READER_VERSION}"
    if errors := metrics.get("error_rate"):
        yield f"{errors:.1%} of items failed with an error and count as wrong"
    for name, meaning in _FAULTS.items():
        if metrics.get(name, 0) >= _HIGH:
            yield f"{metrics[name]:.0%} {meaning}"
    if metrics.get("fallback_rate", 0) >= _HIGH_FALLBACK:
        yield (
            f"{metrics['fallback_rate']:.0%} of items fell back at some stage, so the score is "
            "partly not the method's"
        )


def warnings(lines: Sequence[Line]) -> list[str]:
    """What a reader must know before trusting the tables."""
    found = [
        f"{b} is sample data and gives no benchmark score."
        for b, group in by_benchmark(lines).items()
        if group[0].run.benchmark.origin == "sample"
    ]
    for line in lines:
        if concerns := "; ".join(_concerns(line.run)):
            found.append(f"{line.model}, {line.method} on {line.benchmark}: {concerns}.")
    return found
