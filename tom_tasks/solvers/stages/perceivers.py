"""Parses replies that say who perceives each event. None means that a reply is unusable."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from tom_tasks.solvers.stages.event_lists import Line, find_pieces
from tom_tasks.solvers.stages.events import Events, listing
from tom_tasks.solvers.stages.formats import Asked
from tom_tasks.solvers.stages.numbers import load_json, parse_per_event, parse_presence
from tom_tasks.text.chain import find_name
from tom_tasks.text.events import match_key

Perceivers = dict[int, frozenset[str]]
"""For each event that a reply speaks of, the names of those who perceive it."""

_KEYS = ("perceivers", "perceiver", "perceived_by", "characters", "names", "audience")
_EVERYONE = frozenset({"all", "everyone", "everybody", "所有人"})
_NOBODY = frozenset({"", "none", "noone", "nobody", "narrator", "无"})
_PRONOUNS = frozenset({"he", "she", "they", "them", "both", "others", "他", "她", "他们", "她们"})
_DEEPEST_WRAPPING = 6


def _objects(value: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    """The objects in a list, wherever a model has wrapped it."""
    if isinstance(value, dict):
        lists = [v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        if not lists or "name" in value:
            yield value
            return
        value = lists
    if isinstance(value, list) and depth < _DEEPEST_WRAPPING:
        for member in value:
            yield from _objects(member, depth + 1)


def named_values(value: Any) -> Iterator[tuple[Any, Any]]:
    """Each name in a lean reply with what is said of it, from a list of objects or a mapping."""
    for entry in _objects(value):
        if "name" in entry:
            yield entry["name"], {key: said for key, said in entry.items() if key != "name"}
        else:
            yield from entry.items()


def _pairs(entry: dict[str, Any]) -> list[tuple[Any, Any]]:
    key = next((key for key in entry if str(key).lower() in _KEYS), None)
    if key is None:
        return list(entry.items())
    texts = [value for name, value in entry.items() if name != key and isinstance(value, str)]
    return [(entry.get("event") or max(texts, key=len, default=""), entry[key])]


def _names(value: Any) -> frozenset[str] | None:
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) for each in values):
        return None
    return frozenset(name.strip() for name in re.split(r",| and |、", ",".join(values)))


@lru_cache(maxsize=512)
def parse_perceivers(text: str, asked: Asked) -> Perceivers | None:
    """The paper's form: a JSON list that pairs each event's text with names."""
    found: Perceivers = {}
    last = 0
    for entry in _objects(load_json(text)):
        for said, value in _pairs(entry):
            pieces = find_pieces(Line(str(said), None, str(said)), asked.events, last)
            names = _names(value)
            # One list of names for several events would hide a departure between them.
            if len(pieces) != 1 or names is None:
                return None
            last = pieces[0].event.number
            if found.setdefault(last, names) != names:
                return None
    return found if found and 2 * len(found) >= len(asked.events) else None


@lru_cache(maxsize=512)
def parse_perceiver_map(text: str, asked: Asked) -> Perceivers | None:
    """The lean form: names for each event's number, or each name with its ranges."""
    reply = load_json(text)
    if said := parse_per_event(reply, asked.events):
        return {number: _names(names) or frozenset() for number, names in said.items()}
    found: Perceivers = dict.fromkeys((event.number for event in asked.events), frozenset())
    for name, value in named_values(reply):
        presence, names = parse_presence(value, asked.events), _names(name)
        if presence is None or names is None:
            return None
        for number in presence.numbers:
            found[number] |= names
    return found if any(found.values()) else None


def perceived_by(character: str, perceivers: Perceivers, events: Events) -> Events | None:
    """The events that list the character. None if some entry may or may not stand for them."""
    story = listing(events)
    meanings = {
        name: _stands_for(name, character, story)
        for name in frozenset[str]().union(*perceivers.values())
    }
    if None in meanings.values():
        return None
    return tuple(e for e in events if any(meanings[name] for name in perceivers.get(e.number, ())))


def _stands_for(name: str, character: str, story: str) -> bool | None:
    key = match_key(re.sub(r"(?i)^the ", "", name))
    if key in _EVERYONE or (key == match_key(character) and not re.search(r"[?()~]", name)):
        return True
    if key in _NOBODY:
        return False
    # "Ben (absent)" and "Ben Ito" are neither Ben for certain nor someone else.
    overlaps = find_name(character, name) or find_name(name, character)
    return False if find_name(key, story) and key not in _PRONOUNS and not overlaps else None
