"""Removes a reasoning model's thinking, so that only what it says is read.

Model families spell their marks differently but build them alike: brackets round a name that
speaks of thinking, with a slash or a word such as "end" in the closing one.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

_MARK = re.compile(
    r"(?P<opens><\|channel\|?> ?(?:thought|analysis|commentary)|<unused\d+>thought"
    r"|\A\s*+(?:analysis(?=[A-Z])|Here (?:is my thought process|are my reasoning steps):"
    r"|Thinking\.\.\.\n(?=(?s:.*)\.\.\.done thinking\.)))"
    r"|(?P<closes><channel\|>|<\|channel\|> ?final(?:<\|message\|>)?|assistantfinal"
    r"|\[BEGIN FINAL RESPONSE\]|\.\.\.done thinking\.)"
    r"|(?P<may_close><unused\d+>|Here is my response:)"
    r"|[<◁](?P<tag>[\w|｜/:▁-]{2,60})(?: \w+=[^<>\n]{0,60})? ?[>▷]"
    r"|\[(?P<square>/?[A-Za-z_]{5,20})\]"
)
_WORD = re.compile(r"[^\W_]+")
_THINKING = re.compile(
    r"think(?:ing)?|thoughts?|reason(?:ing)?|reflection|scratch(?:pad)?|analysis|inner|思考"
)
_ENDS = {"end", "close", "stop", "suffix"}
_USER_TURN = re.compile(r"[<|｜>](?:user|human)\b", re.IGNORECASE)


def _marks(text: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Each mark of thinking, and whether it closes a block."""
    marks = list(_MARK.finditer(text))
    squares = {"/think", *(mark["square"].lower() for mark in marks if mark["square"])}
    for mark in marks:
        name = (mark["tag"] or mark["square"] or "").lower()
        if not name:
            yield mark, not mark["opens"]
        elif mark["square"] and f"/{name.lstrip('/')}" not in squares:
            continue  # "[Analysis]" that nothing closes is a heading.
        elif "no" not in (words := _WORD.findall(name)) and any(map(_THINKING.fullmatch, words)):
            yield mark, "/" in name or not _ENDS.isdisjoint(words)


@lru_cache(maxsize=256)  # A shared reply comes by once for each question on its story.
def without_thinking(text: str) -> str:
    """The text outside thinking blocks.

    A block that is never closed runs to the end. A closing mark with no opening one closes a block
    that the chat template opened, so everything before it in that turn is thinking.
    """
    said: list[str] = []
    earlier_turns = 0
    position, thinking = 0, False
    for mark, closes in _marks(text):
        if not thinking:
            if mark["may_close"]:
                continue
            piece = text[position : mark.start()]
            if turn := _USER_TURN.search(piece):
                said.append(piece[: piece.rfind(">", turn.start()) + 1] if closes else piece)
                earlier_turns = len(said)
            elif closes:
                del said[earlier_turns:]
            else:
                said.append(piece)
        position, thinking = mark.end(), not closes
    if not thinking:
        said.append(text[position:])
    return "".join(said).strip()
