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


def views_in_full(views: Views, label: str | None) -> str:
    """Each distinct view written out, the longest first, with who holds it."""
    holders: dict[Events, list[str]] = {}
    for name, view in sorted(views.items(), key=lambda pair: -len(pair[1])):
        holders.setdefault(view, []).append(name)
    return "\n\n".join(
        f"Events:\n{listing(view, label)}\n\nThe events above are known to {' and '.join(names)}."
        for view, names in holders.items()
    )


def views_together(views: Views, label: str | None) -> str:
    """Each event once, under who knows it and who does not.

    Shown whole views that mostly overlap, a small model says that everyone knows everything.
    """
    knowers: dict[Event, list[str]] = {}
    for name, view in views.items():
        for event in view:
            knowers.setdefault(event, []).append(name)
    stretches = []
    for names, events in groupby(sorted(knowers, key=lambda e: e.number), knowers.__getitem__):
        others = " or ".join(name for name in views if name not in names)
        who = " and ".join(names) + (f", and not to {others}" if others else "")
        stretches.append(f"Events known to {who}:\n{listing(events, label)}")
    return "\n\n".join(stretches) or f"No event is known to {' or '.join(views)}."


def copy_tokens(events: Events) -> int:
    """About how many tokens it takes to write the events out with their labels."""
    return estimate_tokens(" ".join(e.text for e in events)) + _TOKENS_PER_LABEL * len(events)
