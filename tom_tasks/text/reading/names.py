"""Reads a list of people: those whom the reply includes, not all whom it names."""

import re
from collections.abc import Sequence

from tom_tasks.text.reading.prose import CONCLUDES, DECLINES, sentences
from tom_tasks.text.reading.stance import Suppositions, abandoned, muses, unfinished

_LEAVES_OUT = re.compile(
    r"\b(?:not|no|never|neither|nor|cannot|unaware|absent|away|missed|misses|left|gone|excluded?"
    r"|excluding"
    r"|except|unlike|without|joined (?:\w+ ){0,3}(?:later|after\w*)|(?:arrived"
    r"|came) (?:\w+ )?(?:later?|after\w*))\b"
    r"|n't\b|不|没|除了|离开",
    re.IGNORECASE,
)
_CLAUSE = re.compile(
    r";|,? (?=(?:but|while|whereas|although|though|however|except|excluding|unlike|without"
    r"|not [A-Z])\b)"
    r"|,? (?:so|therefore)\b|但"
)
_REASON = re.compile(r"\b(?:because|since|as|before|after|when|until)\b(?! well)|因为")
_NOBODY = re.compile(
    r"\W*(?:none|no one|nobody|no characters?|没有人|无人?)\b(?! (?:but|except|else"
    r"|other))|\[ ?\]$",
    re.I,
)
_EVERYONE = re.compile(
    r"\b(?:every(?:one|body)|all of them)\b|^all(?: the)?(?: characters)?(?:\W*$| know| except"
    r"| but)|所有人",
    re.I,
)
_FILLER = re.compile(r"\b(?:and|only|both|just)\b|[\W\d_和与]", re.IGNORECASE)


class _Cast:
    """The people who can be named, and how to find them as whole words."""

    def __init__(self, names: Sequence[str], text: str) -> None:
        self.spelling = {name.casefold(): name for name in names}
        either = "|".join(re.escape(name) for name in sorted(self.spelling, key=len, reverse=True))
        self.pattern = re.compile(rf"(?<![A-Za-z])(?i:{either or '(?!)'})(?![A-Za-z])")
        # Where names are capitalised, "will" and "joy" are words and not people.
        self.cased = any(found[0].isupper() for found in self.pattern.findall(text))

    def named(self, text: str) -> list[str]:
        keep_all = not self.cased or self.only_names(text)
        found = [name for name in self.pattern.findall(text) if keep_all or not name[0].islower()]
        return [self.spelling.get(name.casefold(), name) for name in found]

    def only_names(self, text: str) -> bool:
        rest, count = self.pattern.subn(" ", text)
        return count > 0 and not _FILLER.sub("", rest)


def read_names(
    text: str, present: Sequence[str], others: Sequence[str] = ()
) -> tuple[str, ...] | None:
    """The names that the reply lists, or None. "Everyone" means all who are `present`."""
    cast = _Cast([*present, *others], text)
    supposed = Suppositions(text)
    for _, start, end, limit in supposed.stated_answers():
        if (names := _listed(text[start:limit], cast, present)) is not None:
            return None if abandoned(text, start) else names
        if DECLINES.search(text[start:end]):
            return None
    return _listed(text, cast, present)


def _listed(text: str, cast: _Cast, present: Sequence[str]) -> tuple[str, ...] | None:
    asserted = Suppositions(text).asserted()
    lines = [asserted[start:end] for start, end in sentences(asserted)]
    lines = [line for line in lines if re.search(r"[^\d. ]", line)]
    if not lines:
        return None
    if _NOBODY.match(lines[0]) and not cast.named(lines[0]):
        return ()
    opening = 0
    while opening < len(lines) and cast.only_names(lines[opening]):
        opening += 1
    concluding = [i for i, line in enumerate(lines) if CONCLUDES.search(line)]
    if opening and not any(re.search(r"\balso\b|\btoo\b", line) for line in lines[opening:]):
        return tuple(dict.fromkeys(cast.named(" ".join(lines[:opening]))))
    if unfinished(text.rstrip()) and (not concluding or muses(text)):
        return None
    if DECLINES.search(lines[-1]) and not cast.named(" ".join(lines[:-1])):
        return None
    summary = _verdicts(lines[concluding[-1] :], cast, present) if concluding else {}
    sums_up = (
        concluding
        and (concluding[-1] > 0 or len(lines) == 1)
        and (
            sum(summary.values()) > 1
            or re.search(r"\b(?:only|characters?|who)\b", lines[concluding[-1]])
        )
    )
    verdicts = summary if sums_up and any(summary.values()) else _verdicts(lines, cast, present)
    return tuple(name for name, included in verdicts.items() if included) or None


def _verdicts(lines: list[str], cast: _Cast, present: Sequence[str]) -> dict[str, bool]:
    """For each person spoken of, whether the text counts them in."""
    verdicts: dict[str, bool] = {}
    under_negative_heading = False
    for line in lines:
        if line.endswith("?"):
            continue
        if line.rstrip().endswith(":") and not cast.named(line):
            under_negative_heading = bool(_LEAVES_OUT.search(line))
            continue
        for clause in _clauses(line, cast):
            main = _REASON.split(clause)[0]
            claim = main if cast.named(main) or _EVERYONE.search(main) else clause
            excepted = claim.startswith("but ") and cast.only_names(claim[3:]) and bool(verdicts)
            came_late = bool(re.search(r"\b(?:joined|arrived|came)\b", main)) and "after" in clause
            out = under_negative_heading or excepted or came_late or bool(_LEAVES_OUT.search(claim))
            names = cast.named(claim) or (present if _EVERYONE.search(claim) and not out else ())
            for name in names:
                verdicts[name] = not out
    return verdicts


def _clauses(line: str, cast: _Cast) -> list[str]:
    """Split where a predicate ends and a new subject starts: "Sara knows, Ben does not"."""
    clauses = []
    for part in _CLAUSE.split(
        re.sub(r"(?i)\b(?:no one|nobody) (?:but|except|other than)", "only", line)
    ):
        current: list[str] = []
        has_name = has_predicate = False
        for piece in re.split(r"(,? and |, |\()", part):
            names = list(cast.pattern.finditer(piece))
            in_brackets = has_name and current[-1] == "("
            if names and (in_brackets or (has_predicate and names[0].start() == 0)):
                clauses.append("".join(current))
                current = []
            if names:
                has_name, has_predicate = True, False
            after_names = piece[names[-1].end() :] if names else piece
            has_predicate |= has_name and bool(_FILLER.sub("", after_names))
            current.append(piece)
        clauses.append("".join(current))
    return clauses
