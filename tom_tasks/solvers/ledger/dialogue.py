"""Who hears each utterance of a dialogue, from the greetings and farewells that the model reads."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import pairwise
from typing import Literal, get_args

from tom_tasks.core.problem import Problem
from tom_tasks.solvers.ledger.passages import content_words, quoted_event
from tom_tasks.solvers.ledger.records import key_of
from tom_tasks.solvers.ledger.roster import Roster
from tom_tasks.solvers.ledger.shapes import NEGATION
from tom_tasks.solvers.stages.events import Event, Events
from tom_tasks.solvers.stages.formats import Asked
from tom_tasks.solvers.stages.numbers import load_json
from tom_tasks.text.characters import find_name
from tom_tasks.text.events import match_key, speakers_of

Turn = Literal["leaves", "arrives", "talks"]
TURNS: tuple[Turn, ...] = get_args(Turn)
_THOUGHT = re.compile(r"\b(?:think|believe|know)s?\b")
_REPEATED = 0.75
"""The share of a quotation's words that an utterance must have to count as saying it again."""


@lru_cache(maxsize=512)
def parse_turn(text: str, _: Asked) -> Turn | None:
    """What a reply says that the speaker does."""
    said = load_json(text)
    word = match_key(str(said.get("speaker"))) if isinstance(said, dict) else ""
    return next((turn for turn in TURNS if turn == word), None)


@lru_cache(maxsize=512)
def parse_source(text: str, asked: Asked) -> tuple[int, ...] | None:
    """The event that a reply quotes, and each later one that says most of the same again."""
    said = load_json(text)
    quote = said.get("quote") if isinstance(said, dict) else None
    if not isinstance(quote, str) or not (first := quoted_event(quote, asked.events)):
        return None
    words = content_words(quote) - content_words(" ".join(speakers_of(first.text)))
    again = (
        event.number
        for event in asked.events[first.number :]
        if len(words & content_words(event.text)) >= max(_REPEATED * len(words), 2)
    )
    return (first.number, *again)


def _names(event: Event, name: str) -> bool:
    """Whether an utterance names someone, if only by first name."""
    return find_name(name.split()[0], event.text) is not None


def _latecomers(events: Events) -> set[int]:
    """The utterances of strangers who first speak after someone has spoken twice.

    A small model misses about half of all first greetings.
    """
    heard: set[str] = set()
    late, has_gone_round = set(), False
    for place, event in enumerate(events):
        speaking = set(speakers_of(event.text))
        named = (_names(earlier, name) for name in speaking for earlier in events[:place])
        if not speaking.isdisjoint(heard):
            has_gone_round = True
        elif has_gone_round and not any(named):
            late.add(event.number)
        heard |= speaking
    return late


def _without_answers(events: Events, marked: set[int]) -> set[int]:
    """Drop each hello or goodbye that only answers one just before it, by naming its speaker."""
    kept: set[int] = set()
    movers: set[str] = set()
    for event in events:
        if event.number not in marked:
            movers = set()
        elif not any(_names(event, name) for name in movers - set(speakers_of(event.text))):
            kept.add(event.number)
            movers.update(speakers_of(event.text))
    return kept


@lru_cache(maxsize=512)
def dialogue_roster(events: Events, turns: tuple[Turn, ...]) -> Roster:
    """A speaker is absent from a goodbye until they next speak, and just before a hello."""
    read = {event.number: turn for event, turn in zip(events, turns, strict=True)}
    greetings = {number for number in read if read[number] == "arrives"}
    arrivals = _without_answers(events, greetings | _latecomers(events))
    departures = _without_answers(events, {number for number in read if read[number] == "leaves"})
    spoken = defaultdict(list)
    for event in events:
        for name in speakers_of(event.text):
            spoken[key_of(name)].append(event.number)
    witnesses = {number: set(spoken) for number in read}
    for name, numbers in spoken.items():
        for before, after in pairwise([0, *numbers, len(events) + 1]):
            if before in departures or after in arrivals:
                for number in range(before + 1, after):
                    witnesses[number].remove(name)
    return Roster((), witnesses)


def denial_left(problem: Problem, events: Events, view: Events) -> str | None:
    """The option that denies a belief, if each other one rests on words that were not heard.

    Only an option's own words count: those that the question and the other options lack.
    """
    if not _THOUGHT.search(problem.question):
        return None
    heard = content_words(" ".join(event.text for event in view))
    unheard = content_words(" ".join(event.text for event in events)) - heard
    left = []
    for option in problem.choices:
        others = (other for other in problem.choices if other != option)
        affirmed = (part for part in re.split(r"(?<=[.!?]) ", option) if not NEGATION.search(part))
        own = content_words(" ".join(affirmed)) - content_words(problem.question)
        own -= content_words(" ".join(others))
        if len(own & unheard) < max(len(own & heard), 1):
            left.append(option)
    return left[0] if len(left) == 1 and NEGATION.search(left[0]) else None
