"""What the model has read in each event, and the parsers of its replies."""

import re
from dataclasses import dataclass
from functools import lru_cache

from tom_tasks.solvers.stages.events import listing
from tom_tasks.solvers.stages.formats import Asked
from tom_tasks.solvers.stages.numbers import load_json, parse_per_event
from tom_tasks.text.characters import find_name
from tom_tasks.text.events import match_key

_BEYOND_RECORDS = ("spies", "misses it")
_FIELDS = {
    "enters": ("place",),
    "exits": ("place",),
    "is in": ("place",),
    "is not in": ("place",),
    "is labelled": ("place",),
    "moves": ("thing", "place"),
    "finds": ("thing", "place"),
    "tells": ("hearers", "thing", "place"),
    "other": (),
    **dict.fromkeys(_BEYOND_RECORDS, ()),
}
"""What follows each verb in a record."""
_FIELD = r'[^|"]+'
RECORD_PATTERN = rf"^{_FIELD} \| (%s)$" % "|".join(
    f"({'|'.join(verb for verb, names in _FIELDS.items() if len(names) == count)})"
    + rf" \| {_FIELD}" * count
    for count in range(4)
)
"""Without it, a small model copies the story's own verbs."""
_ABOUT_THINGS = ("is in", "is labelled")
_EVERYONE = {"all", "everyone", "everybody"}
UNREAD = "unread"
"""The verb of a record that was not understood, and so says nothing."""
MORE = "more"
"""The verb of a record whose event bears on who knows what, and needs reading as prose."""


@dataclass(frozen=True, slots=True)
class Record:
    """One fact of one event. People and things are held as keys, so that spellings compare."""

    event: int
    verb: str
    people: tuple[str, ...] = ()
    thing: str = ""
    place: str = ""
    """Where the thing is or goes, what its label says, or the room entered or left."""
    hearers: tuple[str, ...] | None = None
    """None for a claim made to everyone."""


def key_of(phrase: str) -> str:
    """A name or noun phrase without its article and preposition. "An Li" keeps her "An"."""
    return match_key(
        re.sub(r"(?i)^\W*(?:(?:in|inside|on|at|to) )?(?:(?:the|an?(?! (?-i:[A-Z]))) )?", "", phrase)
    )


def thing_key(phrase: str) -> str:
    """The key of a thing or place, which is the same in the plural."""
    return key_of(phrase).removesuffix("s")


def names_thing(text: str, key: str) -> bool:
    """Whether a text has the thing with this key."""
    return bool(find_name(key, text) or find_name(f"{key}s", text))


def _people(text: str, story: str) -> tuple[str, ...] | None:
    names = [key_of(name) for name in re.split(r",| and |、|和", text) if key_of(name)]
    return tuple(names) if names and all(find_name(name, story) for name in names) else None


def _record(event: int, text: str, story: str) -> Record | None:
    subject, _, predicate = text.partition("|")
    verb, *rest = (part.strip() for part in predicate.split("|"))
    names = _FIELDS.get(verb := verb.lower())
    if names is None or len(rest) != len(names):
        return None
    said = dict(zip(names, rest, strict=True))
    people, place = _people(subject, story), thing_key(said.get("place", ""))
    if verb in _BEYOND_RECORDS or verb == "is not in":
        return Record(event, MORE)
    if verb in _ABOUT_THINGS:
        return Record(event, verb, people or (), thing_key(subject), place)
    told = said.get("hearers", "all")
    hearers = None if key_of(told) in _EVERYONE else _people(told, story) or ()
    if (people is None and verb not in ("moves", "finds", "other")) or hearers == ():
        return None
    return Record(event, verb, people or (), thing_key(said.get("thing", "")), place, hearers)


@lru_cache(maxsize=512)
def parse_records(text: str, asked: Asked) -> tuple[Record, ...] | None:
    """A narrative's records in order. None if most are not understood or name a stranger."""
    said, story = parse_per_event(load_json(text), asked.events) or {}, listing(asked.events)
    records = tuple(_record(n, said[n], story) or Record(n, UNREAD) for n in sorted(said))
    return records if 2 * sum(record.verb == UNREAD for record in records) < len(records) else None
