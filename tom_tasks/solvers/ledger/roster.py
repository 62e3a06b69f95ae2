"""Keeps track of who is where, and so of who witnesses each event."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from tom_tasks.solvers.ledger.records import Record, thing_key
from tom_tasks.solvers.stages.events import Events
from tom_tasks.text.characters import find_name

_COMINGS_AND_GOINGS = ("enters", "exits")


@dataclass
class Witnesses:
    """Those `together` know that they all saw it. Those who watch `secretly` are not seen."""

    together: set[str] = field(default_factory=set)
    secretly: set[str] = field(default_factory=set)

    def supports(self, chain: Sequence[str]) -> bool:
        """Whether the first of the chain thinks that the next thinks … that the last saw it."""
        inner = chain[1:] if chain and chain[0] in self.secretly else chain
        return self.together.issuperset(inner)


@dataclass
class Ledger:
    """A story's records, and the witnesses of each event by its number."""

    records: Sequence[Record]
    witnesses: dict[int, Witnesses]
    rooms: dict[int, str] = field(default_factory=dict)
    """Where each event happens."""


def narrative_ledger(events: Events, records: Sequence[Record], asked_of: Iterable[str]) -> Ledger:
    """Follow everyone from room to room. `asked_of` are people whom no record may show acting."""
    acting = (r for r in records if not r.verb.startswith("is ") and r.verb != "other")
    people = set(asked_of).union(*((*r.people, *(r.hearers or ())) for r in acting))
    # A place that is named only once, as someone's whereabouts, is more likely a figure of speech.
    places = Counter(name for record in records for name in (record.thing, record.place))
    records = [
        _as_arrival(record, people)
        if places[record.place] > 1 or record.verb != "is in"
        else replace(record, people=())
        for record in records
    ]
    moves = [record for record in records if record.verb in _COMINGS_AND_GOINGS]
    scene = next((record.place for record in moves), "")
    unannounced = _unannounced(events, records, people)
    ledger, housed = Ledger(records, {}), _housed(records, {move.place for move in moves})
    whereabouts: dict[str, str] = {}
    for record in records:
        scene = _scene(record, whereabouts, housed) or scene
        whereabouts |= dict.fromkeys(unannounced[record.event], scene)
        if record.verb == "enters":
            whereabouts |= dict.fromkeys(record.people, scene)
        together = {name for name, room in whereabouts.items() if room == scene}
        if record.verb == "tells":
            together = set(people if record.hearers is None else record.hearers)
        together |= people.intersection(record.people)
        for name in record.people if record.verb == "exits" else ():
            whereabouts.pop(name, None)
        ledger.witnesses[record.event], ledger.rooms[record.event] = Witnesses(together), scene
    _apply_remarks(ledger)
    return ledger


def _as_arrival(record: Record, people: set[str]) -> Record:
    """A person who is said to be in a place has entered it, whichever way round it is written."""
    if record.verb == "is in" and (named := people.intersection(record.people)):
        return Record(record.event, "enters", tuple(sorted(named)), place=record.place)
    inside = [name for name in people if thing_key(name) == record.place]
    if record.verb == "is in" and inside:
        return Record(record.event, "enters", (inside[0],), place=record.thing)
    return replace(record, people=()) if record.verb.startswith("is ") else record


def _unannounced(
    events: Events, records: Sequence[Record], people: set[str]
) -> dict[int, set[str]]:
    """Whoever acts or leaves without having entered is there from when they are first named."""
    arrivals = defaultdict(set)
    for name in people:
        acts = (r.verb for r in records if name in r.people and r.verb not in ("other", "tells"))
        if next(acts, None) != "enters":
            naming = (event.number for event in events if find_name(name, event.text))
            arrivals[next(naming, 0)].add(name)
    return arrivals


def _housed(records: Sequence[Record], rooms: set[str]) -> dict[int, str]:
    """For each record that names a container, the room that the nearest record puts it in."""
    stated: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for record in (record for record in records if record.verb in ("is in", "finds")):
        if record.place in rooms:
            stated[record.thing].append((record.event, record.place))
        elif record.thing in rooms:
            stated[record.place].append((record.event, record.thing))
    housed = {}
    for record in records:
        known = stated.get(record.place) or stated.get(record.thing, [])
        if near := [(abs(at - record.event), at < record.event, room) for at, room in known]:
            housed[record.event] = min(near)[2]
    return housed


def _scene(record: Record, whereabouts: dict[str, str], housed: dict[int, str]) -> str:
    """The room in which a record's event happens. Empty if the scene stays as it was."""
    actors_room = next((whereabouts[name] for name in record.people if name in whereabouts), "")
    if record.verb == "enters":
        return record.place
    if record.verb == "exits":
        return actors_room or record.place
    if record.verb in ("moves", "finds", "is in"):
        return housed.get(record.event) or actors_room
    return ""


def _apply_remarks(ledger: Ledger) -> None:
    """What the story says outright about watching or missing overrules the roster.

    A spy watches the next move or, if none follows, has watched the last. What someone misses is
    the last move or, if there is none, the event before.
    """
    moves = [record for record in ledger.records if record.verb == "moves"]
    for remark in (record for record in ledger.records if record.verb in ("misses it", "spies")):
        earlier = [move for move in moves if move.event < remark.event][-1:]
        later = [move for move in moves if move.event > remark.event][:1]
        meant = (later or earlier) if remark.verb == "spies" else earlier
        numbers = [move.event for move in meant if set(move.people).isdisjoint(remark.people)]
        numbers += [remark.event - 1] if not meant and remark.event > 1 else []
        for number in (*numbers, remark.event):
            witnesses = ledger.witnesses[number]
            witnesses.together.difference_update(remark.people)
            witnesses.secretly.update(remark.people if remark.verb == "spies" else ())
