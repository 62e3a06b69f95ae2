"""Fills the ledger from ordinary prose: one change at a time, and one person at a time."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, get_args

from tom_tasks.core.budget import budget
from tom_tasks.core.calls import Request, Steps
from tom_tasks.solvers.ledger.passages import content_words, naming, paragraphs, quoted_event
from tom_tasks.solvers.ledger.versions import HOLDS, Version, Way
from tom_tasks.solvers.stages.events import Event, Events, listing, number_events
from tom_tasks.solvers.stages.numbers import load_json
from tom_tasks.solvers.stages.schemas import TEXT, Schema, list_of, object_of
from tom_tasks.solvers.stages.work import Work, text_if_complete
from tom_tasks.text.characters import find_name
from tom_tasks.text.events import match_key

MOST_VALUES = 8
_UNREAL, _SAME, _MARK = "it never happened", "the same event", "[the event]"
_MOST_SPELT_OUT = 30
"""Providers limit the number and the length of a schema's fixed values."""


def _one_of(*values: str) -> Schema:
    return {"type": "string", "enum": list(values)}


_WAYS = {"answer": _one_of("yes", "no"), "way": _one_of(*get_args(Way), _UNREAL)}


def call(
    work: Work, stage: str, fields: Mapping[str, Schema], tokens: int, **values: object
) -> Request:
    """A reading call, whose reply is JSON with these fields. Equal ones are made once a story."""
    return Request(
        stage,
        work.prompt(stage, **values),
        max_tokens=budget(tokens),
        shared=True,
        perception=True,
        schema=json.dumps(object_of(dict(fields))),
        expected_tokens=tokens,
    )


def read(
    work: Work, requests: list[Request], free: Sequence[str] = ()
) -> Steps[list[dict[str, Any] | None]]:
    """The replies, with fixed values as the schema spells them. None, and counted, if unusable."""
    found = []
    for request, reply in zip(requests, (yield requests), strict=True):
        said, fields = load_json(text_if_complete(reply)), request.schema_for("")["properties"]
        if isinstance(said, list) and [field["type"] for field in fields.values()] == ["array"]:
            said = dict.fromkeys(fields, said)  # Without a schema, a lone list may come bare.
        said = {name: said.get(name) for name in fields} if isinstance(said, dict) else {}
        for name in (name for name in said if "enum" in fields[name] and name not in free):
            spellings = {match_key(value): value for value in fields[name]["enum"]}
            said[name] = spellings.get(match_key(str(said[name])))
        is_usable = bool(said) and None not in said.values()
        work.notes.parsed(request.stage, usable=is_usable)
        found.append(said if is_usable else None)
    return found


def sentences(work: Work) -> Events:
    """The story's sentences, even if someone in a dialogue tells it."""
    return number_events(work.problem.story, "narrative")


def values_of(work: Work) -> Steps[tuple[str, ...]]:
    """Options for a question that has none: each answer that someone might give."""
    story, fields = work.problem.story, {"values": list_of(TEXT, MOST_VALUES)}
    request = call(work, "values", fields, 40, story=story, question=work.problem.question)
    [said] = yield from read(work, [request])
    values = said and said["values"]
    texts = [v.strip() for v in values if isinstance(v, str)] if isinstance(values, list) else []
    return tuple({frozenset(words): v for v in texts if (words := content_words(v))}.values())


def held_value(work: Work, chain: Sequence[str], options: Sequence[str]) -> Steps[str | None]:
    """The latest of the options whose version the chain supports. None if that is in doubt."""
    left, returning, missed = list(options), list[str](), 0
    while left and (left[1:] or returning):
        change = yield from _latest_change(work, left)
        if change is None:
            return None
        value, event = change
        # Shown that someone missed a change, a small model says they missed the first value too.
        is_first = not left[1:] and not returning and missed > event.number
        is_held = yield from takes_up(work, chain, event, value, until=missed if is_first else None)
        if is_held is not False:
            return value if is_held else None
        missed = event.number
        left.remove(value)
        # A value can come round again, so those who missed its return may still hold it.
        before = sentences(work)[: event.number - 1]
        if any(naming(value, before[: e.number - 1]) for o in left for e in naming(o, before)):
            returning.append(value)
    if len(remaining := left or returning) != 1:
        return None
    work.notes.steps.append(f"{' > '.join(chain)}: {remaining[0]}, which held before that")
    return remaining[0]


def _latest_change(work: Work, options: Sequence[str]) -> Steps[tuple[str, Event] | None]:
    events, offered = sentences(work), sorted(options)
    fields = {"change": TEXT, "afterwards": _one_of(*offered)}
    listed = "\n".join(f"- {text}" for text in offered)
    texts = dict.fromkeys(event.text for event in events)
    if len(texts) <= _MOST_SPELT_OUT and '"' not in work.problem.story:
        # Left free, a small model copies an option. Any quotation is still read.
        fields["change"] = _one_of(*texts, "")
    request = call(work, "change", fields, 70, story=listing(events), options=listed)
    [said] = yield from read(work, [request], free=("change",))
    if said is None or not said["change"]:
        return None
    event = quoted_event(str(said["change"]), events)
    work.notes.parsed("change", usable=event is not None)
    return _reconciled(said["afterwards"], event, offered, events) if event else None


def _reconciled(value: str, event: Event, options: list[str], events: Events) -> tuple[str, Event]:
    """A small model may pair an option with a sentence on something else. The later one counts."""
    if later := naming(value, events[event.number - 1 :]):
        return value, later[0]
    rivals = [option for option in options if naming(option, (event,))]
    return (rivals[0] if len(rivals) == 1 and naming(value, events) else value), event


def stating(work: Work, statement: str) -> Event | None:
    """The one sentence that has all the words of a statement, if there is just one."""
    words = content_words(statement)
    found = [event for event in sentences(work) if words <= content_words(event.text)]
    return found[0] if len(found) == 1 else None


def telling_of(work: Work, statement: str) -> Steps[Event | None]:
    """The sentence that says what a statement does, if need be in other words."""
    if event := stating(work, statement):
        return event
    events, words = sentences(work), content_words(statement)
    request = call(
        work, "statement", {"quote": TEXT}, 50, story=listing(events), statement=statement
    )
    [said] = yield from read(work, [request])
    event = quoted_event(str(said["quote"]), events) if said else None
    return event if event and 3 * len(words & content_words(event.text)) >= len(words) else None


def takes_up(
    work: Work, chain: Sequence[str], event: Event, value: str, *, until: int | None = None
) -> Steps[bool | None]:
    """Whether the chain supports the version that an event brings. None if that is in doubt.

    The sentences from number `until` on are not read.
    """
    version = yield from _read_version(work, chain, event, value, until)
    is_held = version.supports(chain) if version else None
    if version:
        work.notes.steps.append(f'Event {event.number} gives "{value}": {event.text}')
        for name, way in version.ways.items():
            work.notes.steps.append(f"{name} {way}: {version.evidence[name]}")
    if is_held:
        work.notes.steps.append(f"{' > '.join(chain)}: {value}, by event {event.number}")
    return is_held


def _read_version(
    work: Work, people: Sequence[str], event: Event, value: str, until: int | None
) -> Steps[Version | None]:
    """How each person stands to an event. None if the reader cannot tell for one of them."""
    passages = {
        name: tuple(e for e in _passage(work, name, event) if not until or e.number < until)
        for name in people
    }
    ways = yield from _ways(work, passages, event)
    fuller: dict[str, Events] = {}
    for name in (name for name, way in ways.items() if way not in (*HOLDS, "said it")):
        later = () if until else (yield from _later_news(work, event, passages[name]))
        fuller |= {name: (*passages[name], *later)} if later else {}
    ways |= yield from _ways(work, fuller, event)
    if None in ways.values():
        return None
    evidence = {
        name: _text(tuple(e for e in passage if e != event and find_name(name, e.text)))
        or event.text
        for name, passage in (passages | fuller).items()
    }
    return Version(value, event.number, {n: way for n, way in ways.items() if way}, evidence)


def _passage(work: Work, name: str, event: Event) -> Events:
    """The event's paragraph or, if that does not name the person, the whole story."""
    [own] = (each for each in paragraphs(work.problem.story) if event in each)
    is_there = any(find_name(name, sentence.text) for sentence in own)
    return own if is_there else sentences(work)


def _ways(work: Work, passages: Mapping[str, Events], event: Event) -> Steps[dict[str, Way | None]]:
    requests = [
        call(
            work, "ways", _WAYS, 16, passage=_around(event, passage), event=event.text, person=name
        )
        for name, passage in passages.items()
    ]
    return dict(zip(passages, map(_way, (yield from read(work, requests))), strict=True))


def _way(said: Mapping[str, Any] | None) -> Way | None:
    """Where the two fields disagree, the plain yes or no counts."""
    if said is None or said["way"] == _UNREAL:
        return None
    way: Way = said["way"]
    if way == "said it" or (way in HOLDS) == (said["answer"] == "yes"):
        return way
    return "was there" if said["answer"] == "yes" else "missed it"


def _later_news(work: Work, event: Event, known: Events) -> Steps[Events]:
    """The paragraphs after those `known` that come back to the event."""
    later = [
        paragraph
        for paragraph in paragraphs(work.problem.story)
        if paragraph[0].number > known[-1].number
    ]
    fields = {"about": _one_of(_SAME, "a different event")}
    requests = [call(work, "sequel", fields, 8, event=event.text, passage=_text(p)) for p in later]
    verdicts = zip(later, (yield from read(work, requests)), strict=True)
    return tuple(each for p, said in verdicts if said and said["about"] == _SAME for each in p)


def _around(event: Event, passage: Events) -> str:
    """The passage with a mark in the event's place, unless it simply follows the event."""
    texts = [_MARK if each == event else each.text for each in passage]
    return " ".join(texts[1:] if texts[0] == _MARK and texts[1:] else texts)


def _text(events: Events) -> str:
    return " ".join(event.text for event in events)
