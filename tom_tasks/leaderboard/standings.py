"""Sorts entries into boards, on each of which all were shown the same questions, and ranks them.

Nothing here asks which version of anything is current, so no release can unrank an entry.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tom_tasks import registry
from tom_tasks.core.problem import digest
from tom_tasks.leaderboard.entry import Entry, questions_fingerprint
from tom_tasks.leaderboard.verify import built_in_method
from tom_tasks.reports.lines import sizes
from tom_tasks.results.compare import LEVEL, Difference, difference
from tom_tasks.results.controls import controls
from tom_tasks.results.names import model_names
from tom_tasks.results.run import Run
from tom_tasks.results.shortcuts import rule_scores

FEWEST = 30
"""A score that rests on fewer questions, or sets of them, is said to rest on too few."""
_PLAIN_METHODS = ("vanilla", "likelihood")
_Z_95 = 1.96


@dataclass(eq=False)
class Standing:
    """One entry, with the run that its readings give."""

    entry: Entry
    run: Run

    @property
    def model(self) -> str:
        """The model, without its provider."""
        model = self.entry.model
        return model.name.rpartition("/")[2] + (f" @{model.revision[:8]}" if model.revision else "")

    @property
    def method(self) -> str:
        """The method with its options, but not its version."""
        return self.entry.method.label

    @property
    def called(self) -> str:
        """The model and the settings that it was sent."""
        return digest(self.model, *sorted((self.entry.model.settings | {"not_sent": ""}).items()))

    @property
    def versions(self) -> tuple[int, ...]:
        """Of the method, of any that it wraps, of the benchmark, and of the reply parser."""
        entry, inner = self.entry, self.entry.method.options.get("method_version")
        wrapped = inner if isinstance(inner, int) else 0
        return entry.method.version, wrapped, entry.benchmark.version, entry.reader

    @property
    def marks(self) -> list[str]:
        """What a reader must know of its method."""
        if not (inner := built_in_method(self.entry)):
            return ["published" if self.entry.is_elsewhere else "not built in"]
        is_ours = inner.citation.startswith("tom-tasks") or registry.LEAN in self.method
        return ["ours"] * is_ours + ["system"] * inner.is_system

    def margin(self, metric: str) -> float | None:
        """Half of a score's 95% interval. None if the answers have no spread to give one."""
        return _Z_95 * self.run.metrics.get(f"{metric}_stderr", 0) or None


@dataclass(eq=False)
class Board:
    """Entries that may be compared with one another."""

    id: str
    standings: list[Standing]

    @property
    def first(self) -> Run:
        """One of its runs, for what they all share. It has no rows if none could be rechecked."""
        return self.standings[0].run

    @property
    def label(self) -> str:
        """The shortest spelling of its benchmark's options, and any prompts that are not ours."""
        spellings = (each.entry.benchmark.label for each in self.standings)
        return "; ".join([min(spellings, key=len), *_other_prompts(self.standings[0].entry)])

    @cached_property
    def metric(self) -> str:
        """The benchmark's headline, however little it rests on."""
        mains = (name for name in self.first.scorer.headline if not name.startswith("control_"))
        shared = (name for name in mains if all(name in x.run.metrics for x in self.standings))
        return next(shared, "accuracy")

    @cached_property
    def sizes(self) -> dict[str, int]:
        """How many questions, or sets of them, each score rests on."""
        return sizes(self.first)

    @property
    def is_small(self) -> bool:
        """Whether its score rests on too little."""
        return self.sizes.get(self.metric, len(self.standings[0].entry.items)) < FEWEST

    def value(self, standing: Standing) -> float:
        """The score that ranks, as precisely as it is shown."""
        return round(standing.run.metrics[self.metric], 3)

    @cached_property
    def in_order(self) -> list[Standing]:
        """The best first."""
        return sorted(self.standings, key=lambda each: -self.value(each))

    @cached_property
    def newest(self) -> list[Standing]:
        """For each model and method, the entries with the highest versions. The best is first."""
        rising = sorted(self.standings, key=lambda each: each.versions)
        highest = {(each.called, each.method): each.versions for each in rising}
        return [x for x in self.in_order if x.versions == highest[x.called, x.method]]

    @property
    def plain(self) -> list[Standing]:
        """The newest entries of a model with no help."""
        return [each for each in self.newest if each.method in _PLAIN_METHODS]

    def rank(self, standing: Standing, among: Sequence[Standing]) -> int:
        """One more than the number of higher scores."""
        return 1 + sum(self.value(other) > self.value(standing) for other in among)

    @cached_property
    def names(self) -> dict[Standing, str]:
        """Each entry's model, with any settings that tell it from the method's other entries."""
        cells = [digest(x.model, x.method, x in self.newest or x.versions) for x in self.standings]
        named = model_names([each.run for each in self.standings], cells)
        rows = zip(self.standings, cells, named, strict=True)
        return {each: each.model + name.removeprefix(cell) for each, cell, name in rows}

    def methods_of(self, model: str) -> dict[str, Standing]:
        """A model's newest entry for each method. Of several, that with its latest settings."""
        own = [each for each in self.newest if each.model == model]
        helped = [each for each in own if each.method not in _PLAIN_METHODS] or own
        latest = max((each.entry.reader for each in helped), default=0)
        times = Counter(each.called for each in helped if each.entry.reader == latest)
        own.sort(key=lambda each: (each.entry.method.version, times[each.called], each.entry.date))
        return {each.method: each for each in own}

    @cached_property
    def references(self) -> dict[str, float]:
        """What guessing, the best shortcut and people score."""
        scorer, items, metric = self.first.scorer, list(self.first.items.values()), self.metric
        found = {"guessing": controls(scorer, items)["chance"][metric]} if items else {}
        if items and (shortcuts := rule_scores(scorer, items, metric)):
            found["best shortcut"] = max(shortcuts.values())
        people = dict(scorer.about.people)
        return found | ({"people": people[metric]} if metric in people else {})

    def gain(self, standing: Standing) -> Difference | None:
        """The paired difference from the same model simply asked, if possible by the same code."""

        def likeness(other: Standing) -> tuple[object, ...]:
            own, entry = standing.entry, other.entry
            return entry.package == own.package, entry.reader == own.reader, other.versions

        asked = (x for x in self.standings if x.method == "vanilla" != standing.method)
        baseline = max(
            (x for x in asked if x.called == standing.called), key=likeness, default=None
        )
        return difference(standing.run, baseline.run, self.metric) if baseline else None


def is_clear(gap: Difference | None, *, comparisons: int) -> bool:
    """Whether a lead is more than luck would give in so many comparisons."""
    return bool(gap and gap.value > 0 and gap.p is not None and gap.p * comparisons < LEVEL)


def _other_prompts(entry: Entry) -> list[str]:
    if entry.is_elsewhere:
        return ["the authors' prompts, our scoring"]
    system = entry.model.settings.get("system_message")
    own = {"own prompts": entry.method.prompts, "system message": system}
    return [f"{name} {str(fingerprint)[:8]}" for name, fingerprint in own.items() if fingerprint]


def _board_id(standing: Standing) -> str:
    """Entries that cannot be rechecked share a board only with one another."""
    entry, items = standing.entry, standing.run.items
    legacy = questions_fingerprint(items.values()) if items else entry.benchmark
    ids = sorted(item.id for item in entry.items)
    key = digest(entry.questions or legacy, ids, bool(items), _other_prompts(entry))
    return f"{entry.benchmark.name}-{key[:8]}"


def arrange(standings: Sequence[Standing]) -> list[Board]:
    """The boards in the order of the benchmarks, the larger first."""
    benchmarks, methods = list(registry.benchmarks()), list(registry.methods())

    def order(standing: Standing) -> tuple[object, ...]:
        entry, name = standing.entry, standing.entry.method.name
        method = methods.index(name) if name in methods else len(methods)
        return benchmarks.index(entry.benchmark.name), -len(entry.items), method, entry.file_name

    groups = defaultdict(list)
    for standing in sorted(standings, key=order):
        groups[_board_id(standing)].append(standing)
    return [Board(key, group) for key, group in groups.items()]


def board_of_models(boards: Sequence[Board]) -> Board | None:
    """The one board that ranks models: the suite's largest, or else the one with most models."""

    def fitness(board: Board) -> tuple[object, ...]:
        suite = len(board.first.items) * (board.first.benchmark.name == "tom_suite")
        return len(board.plain) > 1, suite, len(board.plain)

    return max((board for board in boards if board.plain), key=fitness, default=None)


def boards_of_methods(boards: Sequence[Board]) -> tuple[str, list[Board]]:
    """The model that has most entries with a method, and their boards, the fullest first.

    A small board is left out if its benchmark has a larger one.
    """
    ours = (board for board in boards if not board.first.is_elsewhere)
    helped = [(x.model, board) for board in ours for x in board.newest if x not in board.plain]
    models = [model for model, _ in helped]
    model = max(sorted(models), key=models.count, default="")
    own = [board for board in boards if (model, board) in helped]
    own.sort(key=lambda board: -len(board.methods_of(model)))
    large = {board.first.benchmark.name for board in own if not board.is_small}
    return model, [b for b in own if not b.is_small or b.first.benchmark.name not in large]
