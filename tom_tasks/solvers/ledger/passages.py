"""Finds a story's paragraphs, and the sentences that tell of something."""

import re
from functools import lru_cache
from itertools import groupby

from tom_tasks.solvers.stages.events import Event, Events, number_events
from tom_tasks.text.characters import HAN, is_named
from tom_tasks.text.events import match_key

_SMALL_WORD = re.compile(
    r"an?|the|this|that|his|her|their|its?|s?he|they|of|in|on|at|to|for|with|by|from|and|or|now"
    r"|is|are|was|were|be|been|has|have|had|do|does|did|will|would"
)
_STEM = 5
_RUN = 4
"""How many letters in a row a quotation is compared by."""


def content_words(text: str) -> set[str]:
    """The stems of a text's words, but for those of grammar. In Chinese, its characters."""
    words = re.findall(r"[^\W_]+", HAN.sub(r" \g<0> ", text.casefold()))
    return {
        re.sub(r"(?<=...)(?:e?s|ed|ing|e)$", "", word)[:_STEM]
        for word in words
        if not _SMALL_WORD.fullmatch(word)
    }


def quoted_event(quote: str, events: Events) -> Event | None:
    """The first event that holds most of a quotation. None if none holds half of it."""
    if not (key := match_key(quote)):
        return None
    runs = {key[start : start + _RUN] for start in range(max(len(key) - _RUN, 0) + 1)}
    held = {event: sum(run in event.key for run in runs) for event in events}
    best = max(held, key=held.__getitem__)
    return best if 2 * held[best] > len(runs) else None


def naming(value: str, events: Events) -> Events:
    """The events that have a value in so many words."""
    phrase = re.sub(r"(?i)^(?:(?:in|on|at|to) )?(?:the|an?) ", "", value)
    return tuple(event for event in events if is_named(phrase, event.text))


@lru_cache(maxsize=256)
def paragraphs(story: str) -> tuple[Events, ...]:
    """The sentences of each paragraph. A story with a sentence to a line is one paragraph."""
    events, lines = number_events(story, "narrative"), list(map(match_key, story.splitlines()))
    line, start, places = 0, 0, {}
    for event in events:
        while line < len(lines) and (found := lines[line].find(event.key, start)) < 0:
            line, start = line + 1, 0
        if line == len(lines):  # A sentence runs over the end of a line.
            return (events,)
        places[event], start = line, found + len(event.key)
    grouped = tuple(tuple(group) for _, group in groupby(events, places.__getitem__))
    alone = sum(len(paragraph) == 1 for paragraph in grouped)
    return (events,) if 2 * alone > len(events) else grouped
