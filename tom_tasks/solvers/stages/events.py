"""Events as methods pass them from stage to stage. Their text is always the story's own."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from tom_tasks.core.budget import estimate_tokens
from tom_tasks.core.problem import Kind
from tom_tasks.text.events import match_key, split_events

_TOKENS_PER_LABEL = 5
_NO_NUMBER = 0


@dataclass(frozen=True, slots=True)
class Event:
    """One numbered piece of a story."""

    number: int
    text: str
    key: str
    """The text's letters and digits, in lower case."""
    place: int
    """Its index in `split_events`. A model may cut one of those events into several."""


@dataclass(frozen=True, slots=True)
class View:
    """What a reply says that a character knows."""

    numbers: frozenset[int] = frozenset()
    skipped: int = 0
    """How many parts of the reply were passed over because they were not understood."""

    def of(self, events: "Events") -> "Events":
        """Those of `events` that are in the view."""
        return tuple(event for event in events if event.number in self.numbers)


Events = tuple[Event, ...]
Views = dict[str, Events]
"""The events that each character knows."""


@lru_cache(maxsize=512)
def number_events(story: str, kind: Kind) -> Events:
    """The story's events as code numbers them."""
    texts = enumerate(split_events(story, kind))
    return tuple(Event(index + 1, text, match_key(text), index) for index, text in texts)


def in_own_words(reply: str) -> Events:
    """A model's account of what someone knows, as a view. It is none of the story's events."""
    return (Event(_NO_NUMBER, reply, "", -1),) if reply else ()


def listing(events: Iterable[Event], label: str | None = None) -> str:
    """One event to a line, after its label and number unless `label` is None."""
    lines = (
        e.text if label is None or e.number == _NO_NUMBER else f"{label}{e.number}: {e.text}"
        for e in events
    )
    return "\n".join(lines) or "(nothing)"


def intersect(views: Views) -> Events:
    """The events that are in every view."""
    first, *others = views.values()
    numbers = [{event.number for event in view} for view in others]
    return tuple(event for event in first if all(event.number in kept for kept in numbers))


def _holders(views: Views) -> list[tuple[Events, str]]:
    """Each distinct view with who holds it. The longest is first, as other prompts open with it."""
    names: dict[Events, list[str]] = {}
    for name, view in views.items():
        names.setdefault(view, []).append(name)
    return [(view, " and ".join(names[view])) for view in sorted(names, key=len, reverse=True)]


def views_in_full(views: Views, label: str | None) -> str:
    """Each distinct view written out, with who holds it."""
    return "\n\n".join(
        f"Events:\n{listing(view, label)}\n\nThe events above are known to {names}."
        for view, names in _holders(views)
    )


def views_by_label(views: Views, label: str) -> str:
    """The events written out once, and then who knows which."""
    known = sorted({event for view in views.values() for event in view}, key=lambda e: e.number)
    lines = [f"Events:\n{listing(known, label)}\n"]
    for view, names in _holders(views):
        spans = (
            f"{label}{run[0]} to {label}{run[-1]}" if run[1:] else f"{label}{run[0]}"
            for run in runs(event.number for event in view)
        )
        lines.append(f"Known to {names}: {', '.join(spans) or 'none of them'}.")
    return "\n".join(lines)


def runs(numbers: Iterable[int]) -> list[list[int]]:
    """Rising numbers, grouped where they follow one another."""
    groups = groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])
    return [[number for _, number in group] for _, group in groups]


def copy_tokens(events: Events) -> int:
    """About how many tokens it takes to write the events out with their labels."""
    return estimate_tokens(" ".join(e.text for e in events)) + _TOKENS_PER_LABEL * len(events)
