"""Ranks entries, and writes the Markdown tables and the static page."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from tom_tasks import registry
from tom_tasks.leaderboard.entry import Entry
from tom_tasks.leaderboard.verify import is_plugin, is_superseded, outdated
from tom_tasks.reports.layouts import figure, heading
from tom_tasks.reports.pages import render
from tom_tasks.reports.table import Cell, Figure, Table, to_markdown
from tom_tasks.text.reading import READER_VERSION

INTRODUCTION = (
    "Ranked scores are recomputed from each entry's readings and the pinned data. That proves the "
    "arithmetic and that no item is missing. It cannot prove which model wrote the replies, "
    "or that "
    "the model never saw the answers. Splits and prompt variants are ranked apart. Entries "
    "made with an earlier version of the benchmark, the method or the reply reader are not ranked."
)
_OUTDATED = (
    "Each was made with the earlier versions named beside it, so its score cannot be compared "
    "with a ranked one."
)


def _title(entry: Entry, *, is_outdated: bool) -> str:
    """Entries share a table only if this title is the same for them."""
    method, system = entry.method, entry.model.settings.get("system_message")
    parts = [f"{entry.benchmark.label}, version {entry.benchmark.version}"]
    parts += ["superseded, not rechecked"] if is_superseded(entry) else []
    parts += ["outdated, unranked" if is_outdated else f"reader version {READER_VERSION}"]
    parts += [f"prompts {method.prompts}"] if method.prompts else []
    parts += [f"system message {system}"] if system else []
    return "; ".join(parts)


def _table(title: str, entries: Sequence[Entry], newest: dict[str, int]) -> Table:
    """A ranking, or for outdated entries a list by name that says what is outdated."""
    ranked = not outdated(entries[0], newest[entries[0].method.name])
    headline = registry.benchmark_class(entries[0].benchmark.name).headline
    names = [name for name in headline if any(name in e.metrics for e in entries)] or ["accuracy"]

    def score(entry: Entry) -> float:
        return entry.metrics.get(names[0], 0.0)

    rows: list[list[Cell]] = []
    for entry in sorted(
        entries,
        key=lambda e: (-score(e) * ranked, e.model.name, e.method.label, e.harness, e.file_name),
    ):
        metrics, asked = entry.metrics, len(entry.items) * len(entry.seeds)
        shares = (f"{names[0]}_stderr", "unreadable_rate", "fallback_rate")
        settings = ", ".join(
            f"{name}={value}" for name, value in sorted(entry.model.settings.items())
        )
        provider, _, model = entry.model.name.rpartition("/")
        weights = entry.model.weights and f"weights={entry.model.weights[:8]}"
        rank = 1 + sum(score(other) > score(entry) for other in entries)
        rows.append(
            [
                rank if ranked else ", ".join(outdated(entry, newest[entry.method.name])),
                model + (f" @{entry.model.revision[:8]}" if entry.model.revision else ""),
                entry.method.label + (" [not built in]" if is_plugin(entry) else ""),
                len(entry.seeds),
                figure(metrics, names[0]),
                *(Figure(metrics[name]) if name in metrics else None for name in shares),
                round((entry.cost.input_tokens + entry.cost.output_tokens) / asked) or None,
                *(figure(metrics, name) for name in names[1:]),
                ", ".join(filter(None, (entry.harness, provider, settings, weights))),
            ]
        )
    header = [
        "rank" if ranked else "outdated",
        "model",
        "method",
        "seeds",
        heading(names[0]),
        "standard error",
        "unreadable",
        "fall-back",
        "tokens per item",
        *map(heading, names[1:]),
        "run with",
    ]
    notes = dict.fromkeys(entry.note for entry in entries if entry.note)
    notes |= dict.fromkeys(
        f"Code of {e.method.name} (source {e.method.source}): {e.code}" for e in entries if e.code
    )
    explained = (
        "Percent: mean ± standard deviation over seeds. The standard error is that of "
        f"{heading(names[0])}, clustered by story."
    )
    return Table(
        title, header, rows, " ".join([*([] if ranked else [_OUTDATED]), explained, *notes])
    )


def _published(benchmark: str, source: str, path: Path) -> Table:
    with path.open(encoding="utf-8", newline="") as file:
        header, *lines = csv.reader(file)
    rows: list[list[Cell]] = [
        [*line[:2], *(Figure(float(x) / 100) for x in line[2:])] for line in lines
    ]
    return Table(
        f"{benchmark}, as reported by {source}: unranked",
        [heading(name) for name in header],
        rows,
        "The paper's own figures, from its own prompts, data and grader. Not verified, and not "
        "comparable with ranked entries.",
    )


def sections(entries: Sequence[Entry]) -> dict[str, list[Table]]:
    """For each benchmark, its rankings, its outdated entries, and then what the papers report."""
    newest: dict[str, int] = {}
    for entry in entries:
        newest[entry.method.name] = max(entry.method.version, newest.get(entry.method.name, 0))
    groups = defaultdict(list)
    for entry in entries:
        is_outdated = bool(outdated(entry, newest[entry.method.name]))
        title = _title(entry, is_outdated=is_outdated)
        groups[entry.benchmark.name, is_outdated, title].append(entry)
    tables: dict[str, list[Table]] = {name: [] for name in registry.benchmarks()}
    for (benchmark, _, title), group in sorted(groups.items()):
        tables[benchmark].append(_table(title, group, newest))
    for name, cls in registry.benchmarks().items():
        tables[name] += [_published(name, *each) for each in cls.published_files().items()]
    return {name: found for name, found in tables.items() if found}


def build(entries: Sequence[Entry]) -> dict[str, str]:
    """The content of each built file, by name."""
    found = sections(entries)
    intro = (
        "# Leaderboard\n\n<!-- Written by `tom-tasks leaderboard build`. Do not edit. "
        f"-->\n\n{INTRODUCTION}\n\n"
    )
    return {
        "README.md": intro + to_markdown([table for tables in found.values() for table in tables]),
        "index.html": render("leaderboard.html", introduction=INTRODUCTION, sections=found),
    }
