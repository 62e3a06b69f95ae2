"""Reads replies that list events, by label or by copying them.

A line that is not understood loses that line alone. A parser returns None only if it can read
nothing.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from tom_tasks.solvers.stages.events import Event, Events, View
from tom_tasks.solvers.stages.formats import Asked
from tom_tasks.text.events import match_key

_NUMBER = r"(?:(?:t|e|times?|events?|moments?)[ _]?)?(\d{1,4})(?!\d|:\d\d)"
_SPAN = re.compile(
    rf"{_NUMBER}(?: ?(?:[-‐‑‒–—−~～]{{1,2}}|\.{{2,3}}|…|to|through) ?{_NUMBER})?", re.I
)
_SPANS = rf"{_SPAN.pattern}(?:(?:[,;，、] ?|,? and ){_SPAN.pattern})*"
_LABEL = re.compile(
    rf"[\W_]{{0,9}}(?:\d{{1,3}}[.)] \W{{0,3}}(?=[te]\d))?(?P<spans>{_SPANS})"
    r"[*`)\]]*\s*[:：.,–—-]?[*\s]*",
    re.I,
)
_LABELS_AT_END = re.compile(rf"(?<![\w-])(?=[te]\d)(?P<spans>{_SPANS})\W{{0,4}}$", re.I)
_INLINE_LABEL = re.compile(r"(?<=[.!?。，,;]) ?(?=[tE]\d{1,4}[:：] *\S)")
_WORD = re.compile(r"[\u4e00-\u9fff]|n['’]t|(?:(?!n['’]t)[^\W_])+")
_DENIAL = re.compile(
    r"no|not|n['’]t|never|none|nothing|cannot|absent|miss(?:es|ed|ing)?|ex(?:cept|clud\w+)|omit\w*"
    r"|un(?:aware|known|seen|heard|noticed|witnessed|observed)|[不没未无]"
)
_ASIDE = re.compile(r"[(\[（].*| (?:[-–—]|but) .*")
_ELSEWHERE = frozenset({"after", "asleep", "away", "before", "gone", "left", "out", "outside"})
"""Words that deny an event in a remark on it, although they may be part of a rewording."""
_STRUCK = re.compile(r"~~|❌|✗|✘|\[ \]|^[(（][^)）]{9,}[)）]\W*$")
_HEADING = re.compile(r"#.*|\*\*.*\*\*|.*[:：][\s*]*|[\W_]+|(?i:\W*end\W*)")
_NOTHING = re.compile(
    r"(?:^|[:：]\s*)[*_\s(]*(?:none|nothing|no events?|无)[*_]*\s?(?:$|[.。,，()–—-])", re.I
)
_SHORTEST_FRAGMENT = 12
_LONGEST_LINE = 4000
_ALIKE = 0.6
"""The share of a line's words that an event must have, for the line to be a rewording of it."""


@dataclass(frozen=True, slots=True)
class Line:
    """A line of a reply, whole and as the numbers of its label and the rest."""

    whole: str
    spans: tuple[range, ...]
    text: str


@lru_cache(maxsize=4096)
def words_of(text: str) -> frozenset[str]:
    """A text's words in lower case."""
    return frozenset(_WORD.findall(text.casefold()))


def _spans(text: str) -> tuple[range, ...]:
    return tuple(range(int(a), int(b or a) + 1) for a, b in _SPAN.findall(text))


def split_lines(text: str) -> Iterator[Line]:
    """A reply's lines, blank ones included."""
    for line in _INLINE_LABEL.sub("\n", re.sub(r"```\w*", "", text)).splitlines():
        whole = line.strip()[:_LONGEST_LINE]
        label = _LABEL.match(whole)
        yield (
            Line(whole, _spans(label["spans"]), whole[label.end() :])
            if label
            else Line(whole, (), whole)
        )


def labelled(line: Line, events: Events) -> Events:
    """The events that a line's label names."""
    return tuple(e for e in events if any(e.number in span for span in line.spans))


def denies(text: str, events: Iterable[Event] = ()) -> bool:
    """Whether a line strikes these events out, or denies them in words that are not theirs."""
    own = " ".join(event.text for event in events)
    added = words_of(text) - words_of(own)
    remarks = added & words_of(" ".join(_ASIDE.findall(text)))
    is_struck = bool(_STRUCK.search(text)) and not _STRUCK.search(own)
    return is_struck or bool(remarks & _ELSEWHERE) or any(map(_DENIAL.fullmatch, added))


def copied(text: str, events: Events, *, near: int) -> Events:
    """The event that a text plainly copies, whole or in part, or the several that it joins.

    Of events that say the same, it is the first that is numbered `near` or more.
    """
    key = match_key(text)
    ranked = sorted(events, key=lambda event: event.number < near)
    found = [event for event in ranked if key and event.key == key]
    if not found and len(key) >= _SHORTEST_FRAGMENT:
        found = [event for event in ranked if key in event.key]
    if found:
        return (found[0],)
    whole = (e for e in reversed(ranked) if len(e.key) >= _SHORTEST_FRAGMENT and e.key in key)
    return tuple({event.key: event for event in whole}.values())


def retold(text: str, events: Events, *, near: int) -> Events:
    """The events that a text copies or, failing that, the one that it rewords."""
    if found := copied(text, events, near=near):
        return found
    words = words_of(_ASIDE.sub("", text) or text)

    def likeness(event: Event) -> tuple[int, bool, int]:
        own = words_of(event.text)
        return len(words & own), event.number >= near, -len(own)

    best = max(events, key=likeness, default=None)
    return (best,) if best and likeness(best)[0] >= max(_ALIKE * len(words), 2) else ()


def _events_of(line: Line, events: Events, *, after: int) -> Events:
    """What a line is about. If its text is another event's, the model has renumbered."""
    if not line.spans:
        is_heading = _HEADING.fullmatch(line.whole) and not copied(line.whole, events, near=0)
        return () if is_heading else retold(line.whole, events, near=after + 1)
    own = labelled(line, events)
    if len(own) > 1 or any(event.text == line.text for event in own):
        return own
    found = copied(line.text, events, near=max(line.spans[0].start, after + 1))
    return found or copied(line.whole, events, near=after + 1) or own


def _lists(lines: list[Line], events: Events) -> Iterator[tuple[str, list[tuple[Line, Events]]]]:
    """Each run of lines that list events, with the line above it. A remark may stand inside one."""
    has_labels = any(line.spans for line in lines)
    heading, run, last, after_blank = "", list[tuple[Line, Events]](), 0, False
    for line in lines:
        about = _events_of(line, events, after=last) if line.spans or not has_labels else ()
        is_break = (
            after_blank or _HEADING.fullmatch(line.whole) or (has_labels and denies(line.whole))
        )
        if about or line.spans or (run and line.whole and not is_break):
            run.append((line, about))
            last = max((event.number for event in about), default=last)
        elif line.whole:
            if run:
                yield heading, run
            heading, run, last = line.whole, [], 0
        after_blank = not line.whole
    if run:
        yield heading, run


def _kept(run: list[tuple[Line, Events]]) -> View:
    has_texts = 2 * sum(bool(_WORD.search(line.text)) for line, _ in run) > len(run)
    numbers: set[int] = set()
    for line, about in run:
        is_blank = has_texts and len(about) == 1 and not _WORD.search(line.text)
        is_copy = any(event.text == line.text for event in about)
        denied = (
            denies(line.whole.removesuffix(line.text)) if is_copy else denies(line.whole, about)
        )
        if not is_blank and not denied:
            numbers.update(event.number for event in about)
    return View(frozenset(numbers), skipped=sum(not about for _, about in run))


@lru_cache(maxsize=1024)
def parse_view(text: str, asked: Asked) -> View | None:
    """The first list of events in a reply. A list that is headed as missed does not count.

    A reply with no list may end a line with labels, as in "Aware of: t1-t4", or say "none".
    """
    lines = list(split_lines(text))
    stated = [
        (line.whole[: end.start()], Line(line.whole, _spans(end["spans"]), ""))
        for line in lines
        if not line.spans and (end := _LABELS_AT_END.search(line.whole))
    ]
    if not stated or any(line.spans for line in lines):
        own = match_key(asked.character)
        acts = {event.number for event in asked.events if own and event.key.startswith(own)}
        for heading, run in _lists(lines, asked.events):
            view = _kept(run)
            # "Leaving out what Ana missed:" may head her view, which then has her own acts.
            if view.numbers and (not denies(heading) or view.numbers & acts):
                return view
    for heading, line in reversed(stated):
        if not denies(heading.rpartition(",")[2]) and (known := labelled(line, asked.events)):
            return View(frozenset(event.number for event in known))
    last = next((line.whole for line in reversed(lines) if words_of(line.whole) - {"end"}), "")
    none = _NOTHING.search(last)
    return (
        View() if none and not denies(last[: none.start()]) and not re.search(r"\d", last) else None
    )


def without_events(text: str, events: Events) -> str:
    """A reply that could not be read, less the lines that repeat an event.

    Those were not accepted as known, so they must not reach the character.
    """
    own = (line for line in split_lines(text) if not line.spans)
    return " ".join(x.whole for x in own if x.whole and not retold(x.whole, events, near=0))


@lru_cache(maxsize=512)
def parse_numbering(text: str, asked: Asked) -> Events | None:
    """The story's events, cut finer wherever the model's lines cut one. No event is lost."""
    texts = [line.text for line in split_lines(text) if line.spans and match_key(line.text)]
    parts = []
    for event in asked.events:
        pieces, rest = [], event.text
        for piece in texts:
            if rest.startswith(piece):
                pieces.append(piece)
                rest = rest[len(piece) :].lstrip()
        parts += [
            (piece, event.place) for piece in (pieces if pieces and not rest else [event.text])
        ]
    numbered = (Event(n, part, match_key(part), place) for n, (part, place) in enumerate(parts, 1))
    return tuple(numbered) if texts else None
