"""What a reader must know before trusting a report's tables, and whom to cite."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tom_tasks import registry
from tom_tasks.reports.lines import Line, by_benchmark
from tom_tasks.reports.table import Table
from tom_tasks.results.run import Run
from tom_tasks.text.reading import READER_VERSION

_HIGH = 0.05
_HIGH_FALLBACK = 0.10
_FAULTS = {
    "unreadable_rate": "of replies are unreadable and count as wrong",
    "truncated_rate": "of replies were cut off; raise reasoning_room or --max-tokens",
    "empty_rate": "of replies are empty",
    "content_filter_rate": "of replies were blocked by a content filter",
    "context_overflow_rate": "of prompts were over the context window",
    "stage_truncated_rate": "of items had a stage cut off",
    "stage_empty_rate": "of items had an empty stage",
}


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
    samples = by_benchmark([line for line in lines if line.run.benchmark.origin == "sample"])
    found = [f"{' and '.join(samples)}: sample data gives no benchmark score."] if samples else []
    having = defaultdict(list)
    for line in lines:
        for concern in _concerns(line.run):
            having[concern].append(line)
    together = defaultdict(list)
    for concern, group in having.items():
        together[_named(group, lines)].append(concern)
    return found + [f"{who}: {'; '.join(concerns)}." for who, concerns in together.items()]


def _named(group: Sequence[Line], lines: Sequence[Line]) -> str:
    if len(group) == len(lines) > 1:
        return "Every run"
    models, benchmarks = (len({getattr(x, of) for x in lines}) > 1 for of in ("model", "benchmark"))
    return " and ".join(
        f"{x.model}, " * models + x.method + f" on {x.benchmark}" * benchmarks for x in group
    )


def citations(lines: Sequence[Line]) -> Table:
    """The papers behind what was run."""
    cited: dict[str, str] = {}
    for run in (line.run for line in lines):
        cited |= run.scorer.citations()
        wrapped = str(run.method.options.get("method", "")).partition(":")[0]
        for name in (run.method.name, wrapped.removesuffix(registry.LEAN)):
            if (method := registry.methods().get(name)) and method.citation:
                cited[method.title] = method.citation
    return Table("Please cite", ["for", "work"], list(cited.items()))
