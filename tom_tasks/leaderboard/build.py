"""Arranges entries in sections, and writes the Markdown tables and the static page."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from tom_tasks import registry
from tom_tasks.leaderboard import tables
from tom_tasks.leaderboard.chart import Chart, chart
from tom_tasks.leaderboard.entry import Entry
from tom_tasks.leaderboard.verify import is_superseded, outdated
from tom_tasks.reports.pages import render
from tom_tasks.reports.table import Table
from tom_tasks.reports.text_formats import markdown_text, to_markdown
from tom_tasks.text.reading import READER_VERSION

INTRODUCTION = (
    "Ranked scores are recomputed from each entry's readings and the pinned data. That proves the "
    "arithmetic and that no item is missing, but not which model wrote the replies. Entries whose "
    "scores differ by less than their error share a rank. Under a [system] method, code does the "
    "nesting, so the score is not the model's own Theory of Mind."
)
_RUNS, _OUTDATED, _PUBLISHED = "How these were run", "Outdated entries", "Published figures"


@dataclass
class Section:
    """One benchmark. `folded` holds what is shown only on request."""

    title: str
    ranked: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    folded: dict[str, list[Table]] = field(
        default_factory=lambda: {_RUNS: [], _OUTDATED: [], _PUBLISHED: []}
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


def _add_ranking(section: Section, title: str, entries: list[Entry]) -> None:
    metric = tables.metric_names(entries)[0]
    entries = sorted(entries, key=lambda entry: -entry.metrics.get(metric, 0.0))
    section.ranked += tables.ranking(title, entries)
    section.charts += filter(None, [chart(entries, metric)])
    section.folded[_RUNS].append(tables.details(entries[0].benchmark.label, entries))


def sections(entries: Sequence[Entry]) -> list[Section]:
    """The suite first, then the other benchmarks with a ranking, and then the rest."""
    newest: dict[str, int] = defaultdict(int)
    for entry in entries:
        newest[entry.method.name] = max(entry.method.version, newest[entry.method.name])
    groups = defaultdict(list)
    for entry in sorted(
        entries, key=lambda e: (e.model.name, e.method.label, e.harness, e.file_name)
    ):
        is_outdated = bool(outdated(entry, newest[entry.method.name]))
        groups[entry.benchmark.name, is_outdated, _title(entry, is_outdated=is_outdated)].append(
            entry
        )
    known = dict(sorted(registry.benchmarks().items(), key=lambda each: each[0] != "tom_suite"))
    found = {name: Section(cls.title or name) for name, cls in known.items()}
    for (benchmark, is_outdated, title), group in sorted(groups.items()):
        if is_outdated:
            reasons = [", ".join(outdated(entry, newest[entry.method.name])) for entry in group]
            found[benchmark].folded[_OUTDATED].append(tables.unranked(title, group, reasons))
        else:
            _add_ranking(found[benchmark], title, group)
    for name, cls in known.items():
        files = cls.published_files().items()
        found[name].folded[_PUBLISHED] += [tables.published(name, *each) for each in files]
    filled = (section for section in found.values() if any(section.folded.values()))
    return sorted(filled, key=lambda section: not section.ranked)


def _markdown(section: Section) -> str:
    folded = (
        f"<details><summary>{section.title}: {summary.lower()}</summary>\n\n"
        f"{to_markdown(inside)}\n</details>\n"
        for summary, inside in section.folded.items()
        if inside
    )
    return "\n".join([*([to_markdown(section.ranked)] if section.ranked else []), *folded])


def build(entries: Sequence[Entry]) -> dict[str, str]:
    """The content of each built file, by name."""
    found = sections(entries)
    intro = (
        "# Leaderboard\n\n<!-- Written by `tom-tasks leaderboard build`. Do not edit. "
        f"-->\n\n{markdown_text(INTRODUCTION)}\n"
    )
    return {
        "README.md": "\n".join([intro, *map(_markdown, found)]),
        "index.html": render("leaderboard.html", introduction=INTRODUCTION, sections=found),
    }
