"""Resolves a chain of any depth against the ledger, where its records settle the question."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tom_tasks.core.problem import Problem
from tom_tasks.solvers.ledger.records import Record, names_thing, thing_key
from tom_tasks.solvers.ledger.roster import Ledger
from tom_tasks.solvers.stages.events import Events

_ASKS_FOR_A_VALUE = re.compile(r"\bwhere\b|\bwhat\b.*\b(?:in|inside)\b|哪|里.*什么", re.IGNORECASE)
_THE_START = re.compile(
    r"beginning|\b(?:initial|original)ly|at (?:first|the start)|最初|开始", re.I
)
_MORE_THAN_A_LOOKUP = re.compile(
    r"\b(?:not|never|before|previous\w*|next|second|was|were|did|want\w*|should|put|hide|say|tell)\b"
    r"|n['’]t\b|不|没|之前",
    re.IGNORECASE,
)
NEGATION = re.compile(r"\b(?:not|never|unaware)\b|n['’]t\b|不|没", re.IGNORECASE)


@dataclass(frozen=True)
class Conventions:
    """What some benchmarks assume beyond "people see what happens where they are"."""

    trust_later_leavers: bool
    entering_reveals: bool


@dataclass(frozen=True)
class Finding:
    """An option, and the event that decides it."""

    option: str
    event: int


def resolve(
    problem: Problem, chain: Sequence[str], *, ledger: Ledger, events: Events, rules: Conventions
) -> Finding | None:
    """The value of the latest record that supports the whole chain. None if that is in doubt."""
    question = problem.question
    at_start = bool(_THE_START.search(question))
    if not _ASKS_FOR_A_VALUE.search(question):
        return None
    if _MORE_THAN_A_LOOKUP.search(
        re.sub(r"\bw(?:as|ere)\b", "", question) if at_start else question
    ):
        return None
    options = {thing_key(choice): choice for choice in problem.choices}
    about = _subject(question, ledger, options)
    if about is None or len(options) < len(problem.choices):
        return None
    history = [(r, value) for r in ledger.records if (value := _value(r, about))]
    recorded = {record.event for record, _ in history}
    for event in events:  # The model may have passed over a move.
        names_an_option = any(names_thing(event.text, option) for option in options)
        if names_an_option and names_thing(event.text, about) and event.number not in recorded:
            return None
    known = [
        each
        for each in _known(history, chain, ledger, rules)
        if not _is_room(each, ledger, options)
    ]
    labels = [(r.event, value) for r, value in history if r.verb == "is labelled" and chain]
    if not (found := known or labels):
        return None
    number, value = found[0 if at_start else -1]
    return Finding(options[value], number) if value in options else None


def _subject(question: str, ledger: Ledger, options: dict[str, str]) -> str | None:
    """The one thing of the question that the records pair with an option."""
    paired = {
        name
        for record in ledger.records
        for name, other in ((record.thing, record.place), (record.place, record.thing))
        if record.thing and other in options and name not in options
    }
    named = [name for name in paired if names_thing(question, name)]
    # A question on a sweet potato is not also one on a potato.
    whole = [name for name in named if all(part in name for part in named)]
    return whole[0] if len(whole) == 1 else None


def _value(record: Record, about: str) -> str:
    """What a record says of the subject: its place, or its content."""
    if record.verb in ("moves", "tells"):
        return record.place if record.thing == about else ""
    return {record.place: record.thing, record.thing: record.place}.get(about, "")


def _is_room(known: tuple[int, str], ledger: Ledger, options: dict[str, str]) -> bool:
    """Whether a value only says in which room the subject is, when the options are finer."""
    number, value = known
    return value not in options and value == ledger.rooms[number]


def _known(
    history: list[tuple[Record, str]], chain: Sequence[str], ledger: Ledger, rules: Conventions
) -> Iterator[tuple[int, str]]:
    """Each event at which the chain's belief takes a value, in order."""
    values = dict(history)
    real, room = "", None
    for record in ledger.records:
        supported = ledger.witnesses[record.event].supports(chain)
        if record not in values:
            comes_in = record.verb == "enters" and record.place == room
            if comes_in and supported and rules.entering_reveals:
                yield record.event, real
        elif record.verb == "tells":
            if chain and supported and _takes(record, chain, ledger, room, rules):
                yield record.event, values[record]
        elif record.verb not in ("is labelled", "is not in"):
            real, room = values[record], ledger.rooms[record.event]
            if supported:
                yield record.event, real


def _takes(
    claim: Record, chain: Sequence[str], ledger: Ledger, room: str | None, rules: Conventions
) -> bool:
    """Whether a chain that hears a claim takes it up. A speaker's own belief never changes."""
    if len(chain) == 1 and chain[0] in claim.people:
        return False
    if not rules.trust_later_leavers:
        return True
    left = {
        name: record.event
        for record in ledger.records
        if record.verb == "exits" and record.event < claim.event
        if ledger.rooms[record.event] == room
        for name in record.people
    }
    speaker = claim.people[0]
    trusts = left.get(chain[0], 0) < left.get(speaker, 0)
    if len(chain) == 1:
        return trusts
    return len(chain) == 2 and (chain[0] == speaker or (chain[1] == speaker and trusts))
