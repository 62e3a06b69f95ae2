"""Parses replies in which a model copies events out.

A list is used only if every line of it is understood. A note, a heading or a remark beside an
event may change what the list means, so it makes the reply unusable, which parsers return as None.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate

from tom_tasks.solvers.stages.events import Event, Events
from tom_tasks.solvers.stages.formats import Asked
from tom_tasks.solvers.stages.numbers import parse_ranges
from tom_tasks.text.events import match_key

_LABEL = re.compile(
    r"[\s>*#•`-]*(?:\d{1,3}[.)] +\W{0,2}(?=[tE]\d))?[(\[]?(?P<word>(?:t|e|time|event|moment)[ _]?)?"
    r"(?P<number>\d{1,4})(?!\d|:\d\d)[*`)\]]*\s*[:：.,–—-]?[*\s]*",
    re.IGNORECASE,
)
_INLINE_LABEL = re.compile(r"(?<=[.!?。，,;]) ?(?=[tE]\d{1,4}[:：] *\S)")
_FENCE_OR_BLANK = re.compile(r"(?:```\w*)?")
_NOTHING = re.compile(
    r"[\W_]*(?:none|nothing|no events?|无)(?:[\W_]*|[*_]*\s?[.。:,，(–—-].*)", re.I
)
_EXCEPTION = re.compile(r"\d|\b(?:but|except|apart|other|only|save|besides)\b|除|只", re.I)
_END = re.compile(r"\W*End\W*", re.IGNORECASE)
# A heading may hold numbers only if it is the opening line that the prompts ask for.
_HEADING = re.compile(
    r"[^\d]{1,60} enters (?:at|never)\b.*|[^\d]*[:：][\s*]*|#+ [^\d]*|\*\*[^\d]*\*\*"
)
_SAYS_KNOWS = re.compile(r"[^\d]{1,60} enters at .*, so knows [t\d, ]+:")
_PUNCTUATION = frozenset(".,;:!?'\"“”‘’*`•>-–—…。，、：；！？")
_ALIKE = 0.9
"""Close enough for a mended verb, but not for "entered" in place of "exited"."""
_SHORTEST_FRAGMENT = 12
_LONGEST_COMPARED = 300


@dataclass(frozen=True, slots=True)
class Line:
    """A line of a reply, whole and as its label's number and the rest."""

    whole: str
    number: int | None
    text: str


@dataclass(frozen=True, slots=True)
class Piece:
    """The letters of an event that a line repeats, as positions in the event's key."""

    event: Event
    start: int
    end: int


def split_lines(text: str) -> list[Line]:
    """The lines that say something, without the closing "End." that prompts ask for."""
    lines = []
    for whole in map(str.strip, _INLINE_LABEL.sub("\n", text).splitlines()):
        if label := _LABEL.match(whole):
            lines.append(Line(whole, int(label["number"]), whole[label.end() :]))
        elif not _FENCE_OR_BLANK.fullmatch(whole):
            lines.append(Line(whole, None, whole))
    return lines[:-1] if lines and _END.fullmatch(lines[-1].whole) else lines


def is_heading(line: Line) -> bool:
    """Whether a line introduces a list and is no part of it."""
    return line.number is None and bool(_HEADING.fullmatch(line.whole))


def _without_number(text: str) -> str:
    """The text without a line number that was copied from the story."""
    return re.sub(r"^\d+\W+", "", text)


def _likeness(text: str, event: Event) -> float:
    """How near `text` is to a copy of the event. One more word could be a "not", so that is 0."""
    if len(re.findall(r"[^\W_]+", text)) > len(re.findall(r"[^\W_]+", event.text)):
        return 0.0
    key = match_key(text)
    if min(len(key), len(event.key)) < _ALIKE * max(len(key), len(event.key)) - 2:
        return 0.0
    matcher = SequenceMatcher(
        None, key[:_LONGEST_COMPARED], event.key[:_LONGEST_COMPARED], autojunk=False
    )
    return matcher.ratio() if matcher.quick_ratio() >= _ALIKE else 0.0


@lru_cache(maxsize=256)
def _joined(events: Events) -> tuple[str, list[int]]:
    return "".join(e.key for e in events), [0, *accumulate(len(e.key) for e in events)]


def _stretches(key: str, events: Events) -> Iterator[list[Piece]]:
    """Each stretch of the story that spells `key`: part of an event, or several events."""
    story, starts = _joined(events)
    start = story.find(key)
    while start >= 0:
        end = start + len(key)
        indices = range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1))
        yield [
            Piece(events[i], max(start - starts[i], 0), min(end, starts[i + 1]) - starts[i])
            for i in indices
        ]
        start = story.find(key, end)


def _matches(text: str, events: Events) -> list[list[Piece]]:
    key = match_key(text)
    if not key:
        return []
    found = [event for event in events if event.key == key]
    if not found and len(key) >= _SHORTEST_FRAGMENT and (parts := list(_stretches(key, events))):
        return parts
    if not found:
        scores = [_likeness(text, event) for event in events]
        best = max(scores, default=0.0)
        found = [e for e, score in zip(events, scores, strict=True) if score == best >= _ALIKE]
    return [[Piece(event, 0, len(event.key))] for event in found]


def find_pieces(line: Line, events: Events, after: int = 0) -> list[Piece]:
    """What a line repeats of the story. Empty if it says anything else.

    Where the story says the same thing twice, the line's number decides, or else the first time
    after the event numbered `after`.
    """

    def rank(pieces: list[Piece]) -> tuple[bool, bool]:
        number = pieces[0].event.number
        return number != line.number, number <= after

    # Most lines are exact copies, which need no search.
    for event in events:
        if event.number == line.number and event.text == line.text and event.key:
            return [Piece(event, 0, len(event.key))]
    for text in dict.fromkeys((line.text, _without_number(line.text), line.whole)):
        if matches := _matches(text, events):
            pieces = min(matches, key=rank)
            own = _PUNCTUATION.union(*(piece.event.text for piece in pieces))
            # Brackets, a cross or a line through an event may mean that it is not kept.
            return pieces if own.issuperset(re.findall(r"[^\w\s]", text)) else []
    return []


def _is_whole(event: Event, pieces: list[Piece]) -> bool:
    letters = {place for piece in pieces for place in range(piece.start, piece.end)}
    return len(letters) >= _ALIKE * len(event.key)


@lru_cache(maxsize=512)
def parse_numbering(text: str, asked: Asked) -> Events | None:
    """A model's numbering, if it is the whole story in order and joins no two events into one."""
    events = asked.events
    lines = [line for line in split_lines(text) if line.number is not None]
    # Small models write the story out and then start again. The last attempt counts.
    start = max((place for place, line in enumerate(lines) if line.number == 1), default=0)
    texts = [line.text for line in lines[start:]]
    if len(texts) == len(events) and all(
        text == event.text
        or _matches(_without_number(text), (event,))
        or match_key(text) == event.key
        for text, event in zip(texts, events, strict=True)
    ):
        return events
    keys = [key for text in texts if (key := match_key(text))]
    story, starts = _joined(events)
    cuts = [0, *accumulate(map(len, keys))]
    if asked.kind == "dialogue" or not keys or "".join(keys) != story or set(starts) - set(cuts):
        return None
    return _cut_finer(events, cuts)


def _cut_finer(events: Events, cuts: list[int]) -> Events:
    """The story's text cut at these positions among its letters."""
    story = " ".join(event.text for event in events)
    letters, starts = _joined(events)
    places = [place for place, letter in enumerate(story) for _ in match_key(letter)]
    bounds = [0, *(places[cut] for cut in cuts[1:-1]), len(story)]
    return tuple(
        Event(
            n + 1,
            story[bounds[n] : bounds[n + 1]].strip(),
            letters[cuts[n] : cuts[n + 1]],
            events[bisect_right(starts, cuts[n]) - 1].covers,
        )
        for n in range(len(cuts) - 1)
    )


def _parse_lines(lines: list[Line], asked: Asked) -> Events | None:
    kept: dict[Event, list[Piece]] = {}
    last = 0
    for line in lines:
        pieces = find_pieces(line, asked.events, last)
        if not pieces and re.match(r"\W*[tTE]\d", line.whole):
            numbers = parse_ranges(line.whole.strip("*`•. ").lstrip("- "), asked.events) or ()
            pieces = [Piece(e, 0, len(e.key)) for e in asked.events if e.number in numbers]
        if not pieces:
            return None
        last = pieces[-1].event.number
        for piece in pieces:
            kept.setdefault(piece.event, []).append(piece)
    # An utterance is heard whole, but half a sentence may be the half that a character saw.
    if asked.kind != "dialogue" and not all(_is_whole(e, found) for e, found in kept.items()):
        return None
    return tuple(event for event in asked.events if event in kept) or None


@lru_cache(maxsize=1024)
def parse_copied(text: str, asked: Asked) -> Events | None:
    """The events that a reply copies or names by label, and nothing else."""
    return _parse_lines(split_lines(text), asked)


@lru_cache(maxsize=1024)
def parse_view(text: str, asked: Asked) -> Events | None:
    """The events that a character knows: a list as in `parse_copied`, or "none".

    A heading may stand above the list. It could head the events that were missed, so the list
    must then hold the character's own first act, unless the heading is the one asked for.
    """
    lines = split_lines(text)
    if (kept := _parse_lines(lines, asked)) or not lines:
        return kept
    first = lines[0].whole
    if len(lines) == 1:
        return () if _NOTHING.fullmatch(first) and not _EXCEPTION.search(first) else None
    kept = _parse_lines(lines[1:], asked) if is_heading(lines[0]) else None
    return kept if kept and (_SAYS_KNOWS.fullmatch(first) or _first_act(asked) in kept) else None


def _first_act(asked: Asked) -> Event | None:
    naming = asked.events_naming_character()
    acts = [event for event in naming if event.key.startswith(match_key(asked.character))]
    return next(iter(acts or naming), None)
