"""Sorts entries into boards, on each of which all answered the same questions, and ranks them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tom_tasks import registry
from tom_tasks.leaderboard.entry import Entry
from tom_tasks.leaderboard.verify import as_run, innermost, is_plugin, outdated
from tom_tasks.results.compare import LEVEL, Difference, difference
from tom_tasks.results.controls import controls
from tom_tasks.results.run import Run
from tom_tasks.results.shortcuts import rule_scores
from tom_tasks.results.summary import by_seed, scores

FEWEST = 30
"""A score is shown only if it rests on so many questions, or sets of them."""
MODEL_BOARDS = ("tom_suite", "tom_twins")
_PLAIN_METHODS = ("vanilla", "likelihood")
_Z_95 = 1.96


@dataclass(eq=False)
class Standing:
    """One entry, with what is worked out from its readings."""

    entry: Entry

    @cached_property
    def run(self) -> Run:
        """Its rows."""
        return as_run(self.entry)

    @cached_property
    def sizes(self) -> dict[str, int]:
        """How many questions, or sets of them, each score rests on."""
        rows = by_seed(self.run.rows.values())[1]
        tallies = scores(self.run.scorer, rows).items()
        return {name: len(tally.clusters) for name, tally in tallies if tally.is_score}

    @property
    def model(self) -> str:
        """The model, without its provider."""
        model = self.entry.model
        return model.name.rpartition("/")[2] + (f" @{model.revision[:8]}" if model.revision else "")

    @property
    def mark(self) -> str:
        """What a reader must know of its method."""
        inner = innermost(self.entry)
        return (
            "not built in" if is_plugin(self.entry) else "system" * bool(inner and inner.is_system)
        )

    def margin(self, metric: str) -> float | None:
        """Half of a score's 95% interval. None if the answers have no spread to give one."""
        return _Z_95 * self.entry.metrics.get(f"{metric}_stderr", 0) or None


@dataclass
class Board:
    """Entries that may be compared with one another."""

    title: str
    standings: list[Standing]

    @cached_property
    def metric(self) -> str:
        """The first headline metric that rests on enough questions."""
        first = self.standings[0]
        enough = (n for n in first.run.scorer.headline if first.sizes.get(n, 0) >= FEWEST)
        return next(enough, "accuracy")

    @property
    def is_large_enough(self) -> bool:
        """Whether its score may be shown."""
        return self.standings[0].sizes.get(self.metric, 0) >= FEWEST

    @property
    def in_order(self) -> list[Standing]:
        """The best first."""
        return sorted(self.standings, key=lambda each: -each.entry.metrics[self.metric])

    @cached_property
    def references(self) -> dict[str, float]:
        """What guessing, the best shortcut and people score."""
        run, metric = self.standings[0].run, self.metric
        items = list(run.items.values())
        found = {"guessing": controls(run.scorer, items)["chance"][metric]}
        if shortcuts := rule_scores(run.scorer, items, metric):
            found["best shortcut"] = max(shortcuts.values())
        people = dict(run.scorer.people)
        return found | ({"people": people[metric]} if metric in people else {})

    def lead(self, ahead: Standing, behind: Standing) -> Difference | None:
        """The paired difference between two of its entries."""
        return difference(ahead.run, behind.run, self.metric)

    def is_ahead(self, ahead: Standing, behind: Standing, *, comparisons: int = 1) -> bool:
        """Whether one entry leads another by more than luck would give in so many comparisons."""
        scores = (each.entry.metrics[self.metric] for each in (ahead, behind))
        gap = self.lead(ahead, behind) if next(scores) > next(scores) else None
        return bool(gap and gap.value > 0 and gap.p is not None and gap.p * comparisons < LEVEL)

    def rank(self, standing: Standing) -> int:
        """One more than the number of entries that are clearly ahead."""
        return 1 + sum(self.is_ahead(other, standing) for other in self.standings)

    def baseline(self, standing: Standing) -> Standing | None:
        """The same model, with the same settings, simply asked."""
        own = standing.entry
        alike = [
            other
            for other in self.standings
            if other.entry.method.label == "vanilla" != own.method.label
            if other.model == standing.model
            if other.entry.model.own_settings == own.model.own_settings
        ]
        return max(alike, key=lambda other: other.entry.model == own.model, default=None)

    def of_models(self) -> "Board | None":
        """Its entries that show a model with no help, if this is a board for ranking models."""
        plain = [each for each in self.standings if each.entry.method.label in _PLAIN_METHODS]
        is_for_models = plain and plain[0].entry.benchmark.name in MODEL_BOARDS
        return Board(self.title, plain) if is_for_models else None


def _title(entry: Entry) -> str:
    """Entries share a board only if this is the same for them."""
    prompts, system = entry.method.prompts, entry.model.settings.get("system_message")
    extras = [f"own prompts {prompts}"] * bool(prompts) + [f"system message {system}"] * bool(
        system
    )
    return "; ".join([entry.benchmark.label, *extras])


def arrange(entries: Sequence[Entry]) -> tuple[list[Board], list[tuple[Standing, str]]]:
    """The boards, and each outdated entry with the versions that have been raised since."""
    newest: dict[str, int] = defaultdict(int)
    for entry in entries:
        newest[entry.method.name] = max(entry.method.version, newest[entry.method.name])
    places = {name: n for n, name in enumerate(registry.benchmarks())}
    methods = {name: n for n, name in enumerate(registry.methods())}

    def order(entry: Entry) -> tuple[object, ...]:
        method = methods.get(entry.method.name, len(methods))
        return places[entry.benchmark.name], _title(entry), method, entry.file_name

    groups, older = defaultdict(list), []
    for entry in sorted(entries, key=order):
        if reasons := outdated(entry, newest[entry.method.name]):
            older.append((Standing(entry), ", ".join(reasons)))
        else:
            groups[_title(entry)].append(Standing(entry))
    return [Board(title, group) for title, group in groups.items()], older
