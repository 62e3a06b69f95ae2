"""Turns one of a user's rows into an item, or says what is wrong with it."""

import json
import math
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from tom_tasks.core.problem import LETTERS, Form, Item, Kind, Problem
from tom_tasks.text.events import looks_like_dialogue, match_key, speakers
from tom_tasks.text.labels import without_letters

MAX_TEXT = 200_000
FIELDS = ("story", "question", "answer", "id", "choices", "characters", "set_id")
OPTION_COLUMN = re.compile(r"(?:option|choice)(?:s?_|(?!s))([a-z]|\d{1,2})|([a-h])")
_POLAR = {
    "yes": "yes",
    "true": "yes",
    "y": "yes",
    "是": "yes",
    "no": "no",
    "false": "no",
    "n": "no",
    "否": "no",
}
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")
_SPACES = str.maketrans({"\xa0": " ", "\u202f": " ", "\u200b": None, "\ufeff": None})
_HAN = re.compile(r"[\u4e00-\u9fff]")
_POSITIONAL = re.compile(
    r"(?i:\b(?:all|none|both|neither) of the (?:above|below))|^(?i:both )?[A-H] (?:and|or"
    r"|&) [A-H]\W*$|以上"
)


class BadRow(ValueError):
    """What is wrong with a row. The caller adds where it stands."""


def text_of(value: Any, field: str) -> str:
    """A cell as text, the same however a spreadsheet or an editor has dressed it."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, dict | list):
        raise BadRow(f"{field} must be text, not a {type(value).__name__}")
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    if len(text) > MAX_TEXT:
        raise BadRow(f"{field} is over the limit of {MAX_TEXT:,} characters")
    if re.search("[\ud800-\udfff]", text):
        raise BadRow(f"{field} holds half of a Unicode character. Save the file as UTF-8")
    text = unicodedata.normalize("NFC", text.replace("_x000D_", "")).translate(_SPACES)
    text = text if _HAN.search(text) else text.translate(_STRAIGHT)
    return "\n".join(line.strip() for line in text.strip().splitlines())


def _several(value: Any, field: str, separators: str) -> list[str]:
    """A list, or a cell that holds one."""
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        text = text_of(value, field)
        try:
            value = json.loads(text) if text.startswith("[") else None
        except (ValueError, RecursionError):
            value = None
        value = value if isinstance(value, list) else re.split(separators, text)
    parts = [text_of(part, field) for part in value]
    while parts and not parts[-1]:
        parts.pop()
    return parts


def _names(value: Any, field: str) -> list[str]:
    return list(dict.fromkeys(filter(None, _several(value, field, r"[|,;、，\n]|\band\b"))))


def _choices(row: Mapping[str, Any]) -> list[str]:
    columns = {m[1] or m[2]: row[key] for key in row if (m := OPTION_COLUMN.fullmatch(key))}
    spread = _several(
        [columns[key] for key in sorted(columns, key=lambda k: k.zfill(2))], "an option", ""
    )
    joined = _several(row.get("choices"), "choices", r"\|")
    if joined and spread:
        raise BadRow("it has both `choices` and option columns. Keep one")
    choices = joined or spread
    if not all(choices):
        raise BadRow(
            f"option {LETTERS[min(choices.index(''), 25)]} is empty, yet a later one is not"
        )
    if len(choices) == 1 or len(choices) > len(LETTERS):
        raise BadRow(f"it has {len(choices)} choices and needs 2 to 26. Separate them with |")
    choices = without_letters(choices)
    if len({choice.casefold() for choice in choices}) < len(choices):
        raise BadRow(f"the choices {choices} repeat one another")
    return choices


def _picked(answer: str, choices: list[str]) -> str:
    by_text = [c for c in choices if c.casefold() == answer.casefold()]
    by_text = by_text or [
        c for c in choices if match_key(c) == match_key(answer) and not re.search(r"\d", c)
    ]
    lettered = re.fullmatch(r"\(?([A-Za-z])(?:[.):]\s*(.*))?", answer)
    index = LETTERS.index(lettered[1].upper()) if lettered else len(choices)
    by_letter = [
        c
        for c in choices[index : index + 1]
        if lettered and match_key(lettered[2] or c) == match_key(c)
    ]
    found = {*by_text, *by_letter}
    if len(found) > 1:
        raise BadRow(
            f"the answer {answer!r} could be either of {sorted(found)}. Reword the choices"
        )
    if not found:
        raise BadRow(
            f"the answer {answer!r} is not among the choices {choices}. Give its text or its letter"
        )
    return found.pop()


def _listed(value: Any, characters: list[str]) -> tuple[str, ...]:
    spelling = {name.casefold(): name for name in characters}
    names = _names(value, "answer")
    if [name.casefold() for name in names] in (["none"], ["nobody"]):
        return ()
    for name in names:
        if name.casefold() not in spelling:
            raise BadRow(f"the answer names {name!r}, who is not among the characters {characters}")
    return tuple(spelling[name.casefold()] for name in names)


def make_item(row: Mapping[str, Any], default_id: str, kind: Kind | None) -> Item:
    """The item that a row describes. Its form follows from the fields that it has."""
    lines = row.get("story")
    story = (
        "\n".join(_several(lines, "story", ""))
        if isinstance(lines, list)
        else text_of(lines, "story")
    )
    question = text_of(row.get("question"), "question")
    given = row.get("answer")
    said = "list" if isinstance(given, list) else text_of(given, "answer")
    for field, text in (("story", story), ("question", question), ("answer", said)):
        if not text:
            raise BadRow(
                f"{field} is missing or empty. Fill it in, or map its column with "
                f"columns={field}:YOURS"
            )
    choices, characters = _choices(row), _names(row.get("characters"), "characters")
    form: Form
    answer: str | tuple[str, ...]
    if choices:
        if isinstance(given, list):
            raise BadRow("the answer is a list, but a question with choices has one answer")
        form, answer = "choice", _picked(said, choices)
    elif said.casefold().rstrip(".") in _POLAR:
        form, answer = "yes_no", _POLAR[said.casefold().rstrip(".")]
    elif characters:
        form, answer = "list", _listed(given, characters)
    else:
        raise BadRow(
            f"the answer {said[:60]!r} is not yes or no, so the row needs `choices`, or "
            "`characters` for a list of names"
        )
    if kind is None:
        cast = {name.casefold() for name in characters}
        spoken = looks_like_dialogue(story) and (
            not cast or any(n.casefold() in cast for n in speakers(story))
        )
        kind = "dialogue" if spoken else "narrative"
    problem = Problem(
        story, question, form, tuple(choices), kind, characters=tuple(characters),
        language="zh" if _HAN.search(question) else "en",
        style="text" if max(map(len, choices), default=0) < 40 else "letter",
    )  # fmt: skip
    labels = {"form": form} | ({"gold": str(answer)} if form == "yes_no" else {})
    if set_id := text_of(row.get("set_id"), "set_id"):
        labels["set"] = set_id
    return Item(
        text_of(row.get("id"), "id") or default_id,
        problem,
        answer,
        labels,
        wrong=tuple(name for name in characters if name not in answer) if form == "list" else (),
        shuffle=not any(_POSITIONAL.search(choice) for choice in choices),
    )
