"""RecToM's sequences of states, and the parsers of the replies that make them."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tom_tasks.solvers.stages.events import Event
from tom_tasks.solvers.stages.formats import Asked
from tom_tasks.solvers.stages.numbers import load_json, parse_per_event
from tom_tasks.solvers.stages.schemas import TEXT, list_of, object_of
from tom_tasks.text.events import match_key

_MOST_CHANGES = 16
_MOST_FACTS = 64


@dataclass(frozen=True, slots=True)
class Change:
    """The facts that an event adds and removes, or who speaks in it."""

    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    speaker: str = ""


@dataclass(frozen=True, slots=True)
class Step:
    """An event with the whole state after it."""

    event: Event
    state: tuple[str, ...]
    speech: str = ""
    """What is said here, which does not last into the next state."""
    speaker: str = ""
    is_hidden: bool = False


def apply_changes(
    events: Iterable[Event], changes: Iterable[Change], state: tuple[str, ...] = ()
) -> list[Step]:
    """The state after each event."""
    steps = []
    for event, change in zip(events, changes, strict=True):
        gone = set(map(match_key, (*change.remove, *change.add)))
        state = (*(fact for fact in state if match_key(fact) not in gone), *change.add)
        steps.append(Step(event, state, event.text if change.speaker else "", change.speaker))
    return steps


def as_observed(steps: Sequence[Step], observed: Collection[int]) -> list[Step]:
    """One person's sequence: an observed state is copied, and a hidden one repeats their last."""
    own: list[Step] = []
    for step in steps:
        last = own[-1].state if own else ()
        is_seen = step.event.number in observed and not step.is_hidden
        own.append(step if is_seen else replace(step, state=last, is_hidden=True))
    return own


def written(steps: Iterable[Step]) -> str:
    """A sequence as prompts show it."""
    return "\n".join(
        f"{step.event.number}: {'(nothing seen)' if step.is_hidden else step.event.text} "
        f"=> {'; '.join(step.state) or 'no facts'}"
        for step in steps
    )


def changes_schema(asked: Asked) -> str:
    """For each event, the facts added and removed, and any speaker."""
    facts = list_of(TEXT, _MOST_CHANGES)
    change = object_of({"add": facts, "remove": facts, "speaker": TEXT})
    return json.dumps(object_of({str(event.number): change for event in asked.events}))


def facts_schema(asked: Asked) -> str:
    """A list of facts."""
    return json.dumps(object_of({"facts": list_of(TEXT, _MOST_FACTS)}))


def _texts(value: Any) -> tuple[str, ...] | None:
    is_list = isinstance(value, list) and all(isinstance(each, str) for each in value)
    return tuple(value) if is_list else None


def parse_changes(text: str, asked: Asked) -> list[Change] | None:
    """A change for every event."""
    said = load_json(text)
    if not isinstance(said, dict) or said.keys() != {str(event.number) for event in asked.events}:
        return None
    changes = []
    for each in (said[str(event.number)] for event in asked.events):
        if not isinstance(each, dict):
            return None
        add, remove, speaker = (
            _texts(each.get("add")),
            _texts(each.get("remove")),
            each.get("speaker"),
        )
        if add is None or remove is None:
            return None
        changes.append(Change(add, remove, str(speaker or "")))
    return changes


def parse_facts(text: str, asked: Asked) -> tuple[str, ...] | None:
    """A list of facts or names."""
    said = load_json(text)
    return _texts(said.get("facts")) if isinstance(said, dict) else None


def parse_texts(text: str, asked: Asked) -> dict[int, str] | None:
    """A text for every event."""
    return parse_per_event(load_json(text), asked.events)


def parse_mask(text: str, asked: Asked) -> frozenset[int] | None:
    """The events that are marked yes, if every event is marked yes or no."""
    said = parse_texts(text, asked)
    if not said or set(said.values()) - {"yes", "no"}:
        return None
    return frozenset(number for number, mark in said.items() if mark == "yes")
