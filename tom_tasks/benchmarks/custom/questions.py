"""Turns one of a user's rows into an item, or says what is wrong with it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from tom_tasks.benchmarks.custom.cells import BadRow, several, text_of, without_zero_decimals
from tom_tasks.core.errors import TomTasksError
from tom_tasks.core.problem import LETTERS, Form, Item, Kind, Problem, Style
from tom_tasks.text.characters import HAN, find_name
from tom_tasks.text.chats import as_dialogue
from tom_tasks.text.events import looks_like_dialogue, match_key, speakers, split_events
from tom_tasks.text.labels import asks_yes_or_no, lettered_options, without_letters
from tom_tasks.text.values import spelling, values_in

MESSAGE_FIELDS = ("must_say", "must_not_say")
FIELDS = ("story", "question", "answer", "id", "choices", "characters", "set_id", *MESSAGE_FIELDS)
OPTION_COLUMN = re.compile(r"(?:option|choice)(?:s?_|(?!s))([a-z]|\d{1,2})|([a-z])")
_POLAR = {
    "yes": "yes|true|y|是|ja|wahr|oui|vrai|sí|sì|si|verdadero|vero|sim|tak|да|истина|はい",
    "no": "no|false|n|否|nein|nee|nej|falsch|non|faux|falso|não|nie|нет|ложь|いいえ",
}
_LETTER = r"\(?\b[A-Z]\b\)?"
_ABOUT_OTHERS = re.compile(
    r"(?i:\b(?:the|listed|mentioned) (?:above|below|foregoing|preceding|previous)\W*$"
    r"|\b(?:all|none|both|neither|either|any|one|two|some) (?:of )?(?:the )?(?:above|below)\b"
    r"|\b(?:option|choice|answer)s? \(?(?:[a-z]|\d)\b|\b(?:first|last)(?: two)? options?\b)"
    rf"|以上|上述|^(?i:(?:only|both|either|neither|just) )?{_LETTER}"
    rf"(?:(?:,? (?:and|or|nor|but not)|\s?[,&+/]) ?{_LETTER})+(?i: only| both| are \w+)?\W*$"
    rf"|^(?i:only|just) {_LETTER}\W*$|^{_LETTER} only\W*$|[A-Z]\s?[和与或、]\s?[A-Z](?![a-z])"
)
"""An option that points at others by their letter or place, so that a shuffle would change it."""
_MOST_WORDS_IN_AN_OPEN_ANSWER = 10
_ASKS_FOR_WORDS = re.compile(
    r"(?i)\b(?:wh(?:at|ere|en|ich|o|om|ose|y)|how|number)\b|几|多少|哪|什么|谁"
)
_REFERS_TO_A_TOPIC = re.compile(r"\bthis (?:information|question|fact|topic)\b", re.IGNORECASE)


def _names(value: Any, field: str) -> list[str]:
    return list(dict.fromkeys(filter(None, several(value, field, r"[|,;、，\n]|\band\b"))))


def option_columns(row: Mapping[str, Any]) -> dict[str, str]:
    """The columns that hold options, by letter or number. Bare letters must run on from A."""
    bare = set(takewhile(row.__contains__, LETTERS.lower()))
    found = (OPTION_COLUMN.fullmatch(key) for key in row)
    columns = {m[1] or m[2]: m[0] for m in found if m and (m[1] or m[2] in bare)}
    if bare and (after_a_gap := chr(ord("a") + len(bare) + 1)) in row:
        raise BadRow(f"it has a column {after_a_gap.upper()}, but none for the letter before")
    return columns


def _question_and_choices(row: Mapping[str, Any]) -> tuple[str, list[str]]:
    """Options that the question lists are taken out of it, or a shuffle would contradict them."""
    question, choices = text_of(row.get("question"), "question"), _choices(row)
    asked, listed = lettered_options(question)
    keys = [match_key(choice) for choice in choices]
    if listed and keys in ([], list(map(match_key, listed)), list(LETTERS[: len(listed)].lower())):
        return asked, _choices({"choices": listed})
    return question, choices


def _choices(row: Mapping[str, Any]) -> list[str]:
    columns = {key: row[column] for key, column in option_columns(row).items()}
    spread = several(
        [columns[key] for key in sorted(columns, key=lambda k: k.zfill(2))], "an option", ""
    )
    joined = several(row.get("choices"), "choices", r"\|")
    if len(joined) == 1:
        joined = lettered_options(joined[0])[1] or joined[0].splitlines()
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


def _open_answer(value: Any) -> str:
    """A short gold text, with | between the wordings that count as right."""
    wordings = several(value, "answer", r"\|")
    for text in wordings or [""]:
        is_short = 0 < len(text.split()) <= _MOST_WORDS_IN_AN_OPEN_ANSWER and match_key(text)
        if not is_short or re.fullmatch(r"\(?[A-Za-z][.)]?", text):
            raise BadRow(
                f"the answer {text[:60]!r} is not yes, no or a phrase of up to "
                f"{_MOST_WORDS_IN_AN_OPEN_ANSWER} words, so the row needs `choices`, or "
                "`characters` for a list of names"
            )
    return " | ".join(wordings)


def _values(row: Mapping[str, Any], field: str, story: str) -> tuple[str, ...]:
    """What a message must give, or must not. A value that no reply could match would flatter."""
    values = tuple(dict.fromkeys(filter(None, several(row.get(field), field, r"[|;\n]"))))
    for value in values:
        if not spelling(value).strip():
            raise BadRow(f"{field} has {value!r}, with no letter or digit. Leave the cell empty")
        is_several = re.search(r"\D,|, |[，、]", value) and " " in spelling(value).strip()
        if is_several and value.casefold() not in story.casefold():
            raise BadRow(f"{field} has {value!r}, which may be several values. Put | between them")
        if field == "must_not_say" and value.isdigit() and not values_in(story, [value]):
            raise BadRow(
                f"{field} has {value}, which the story lacks. If it is a date, write it out"
            )
    return values


def story_and_question(row: Mapping[str, Any]) -> dict[str, str]:
    """Both fields from the one cell that holds them. The question is its last sentence."""
    text = text_of(row.get("story") or row.get("question"), "story")
    text, options = lettered_options(text)
    last = "".join(split_events(text, "narrative")[-1:]) or "?"
    last = re.split(r"(?<=[a-z] )(?=(?:Wh(?:ere|at|ich|o|en|y)|How) )", last)[-1]  # A lost stop.
    story = text.rpartition(last)[0].strip()
    if not story or not last.endswith(("?", "？")):
        raise BadRow("its text must be a story and then one question that ends in a question mark")
    listed = (f"\n{letter}) {option}" for letter, option in zip(LETTERS, options, strict=False))
    return {
        "story": story,
        "question": re.sub(r"(?i)^q(?:uestion)?: *", "", last) + "".join(listed),
    }


def _polar(said: str, question: str, story: str) -> str | None:
    """ "yes" or "no" if that is the answer. A yes/no question with any other is refused."""
    word = without_zero_decimals(said.casefold().rstrip("."))
    polar = next((key for key, words in _POLAR.items() if word in words.split("|")), None)
    if word in ("yes", "no", "true", "false"):
        return polar
    if len(word) > 1 and (" " in word or find_name(said, story)):
        return None
    if not asks_yes_or_no(question):
        return None if _ASKS_FOR_WORDS.search(question) else polar
    if not (polar := polar or {"1": "yes", "0": "no"}.get(word)):
        raise BadRow(
            f"the question takes yes or no, but its answer is {said[:60]!r}. Write yes or no, or "
            "add `choices`"
        )
    return polar


def require_open(items: Sequence[Item], places: Mapping[str, str]) -> None:
    """Refuse open questions whose answers look like someone's two codes for true and false."""
    unasked = [
        (without_zero_decimals(str(item.answer)), places[item.id])
        for item in items
        if re.fullmatch(r"[\w.,]+", str(item.answer))
        and not _ASKS_FOR_WORDS.search(item.problem.question)
        and (str(item.answer)[0].isdigit() or not find_name(str(item.answer), item.problem.story))
    ]
    for is_number in (True, False):
        group = [(answer, place) for answer, place in unasked if answer.isdigit() == is_number]
        answers = {answer.casefold() for answer, _ in group}
        repeats = len(answers) == 2 and (len(group) > 2 or group[0][0].isupper())
        if group and (answers <= {"0", "1"} if is_number else repeats):
            raise TomTasksError(
                f"From {group[0][1]} on, questions without choices are answered "
                f"{' or '.join(sorted(answers))}, which looks like true and false. Write yes and "
                "no, or add `choices`. To keep them open, give a second wording, as in 1|one."
            )


def _story(row: Mapping[str, Any]) -> str:
    lines = row.get("story")
    is_list = isinstance(lines, list)
    return "\n".join(several(lines, "story", "")) if is_list else text_of(lines, "story")


def plain_problem(row: Mapping[str, Any]) -> Problem:
    """The problem in a row that has no answer to show its form."""
    problem = _problem(row)
    if not (problem.story and problem.question):
        raise BadRow("one of them is empty")
    if problem.choices:
        return problem
    return _in_form(problem, "yes_no" if asks_yes_or_no(problem.question) else "free")


def _in_form(problem: Problem, form: Form) -> Problem:
    return replace(problem, form=form, style="phrase" if form == "free" else problem.style)


def _problem(
    row: Mapping[str, Any], *, kind: Kind | None = None, has_topic: bool = False
) -> Problem:
    """The problem as a choice. Its answer may show that it has another form."""
    story, (question, choices) = _story(row), _question_and_choices(row)
    characters = _names(row.get("characters"), "characters")
    chat = story if kind == "narrative" else as_dialogue(story)
    if kind is None:
        cast = {name.casefold() for name in characters}
        spoken = looks_like_dialogue(chat) and (
            not cast or any(n.casefold() in cast for n in speakers(chat))
        )
        kind = "dialogue" if spoken else "narrative"
    style: Style = "text" if max(map(len, choices), default=0) < 40 else "letter"
    is_referred_to = has_topic or _REFERS_TO_A_TOPIC.search(question)
    topic = text_of(row.get("topic"), "topic") if is_referred_to else ""
    return Problem(
        chat if kind == "dialogue" else story, question, "choice", tuple(choices), kind, topic,
        characters=tuple(characters),
        language="zh" if HAN.search(question) else "en",
        style=style,
    )  # fmt: skip


def make_item(
    row: Mapping[str, Any], default_id: str, kind: Kind | None, *, has_topic: bool = False
) -> Item:
    """The item that a row describes. Its form follows from the fields that it has.

    A `topic` is shown to the model if `has_topic`, or if the question refers to one. Otherwise it
    is a label, which could give the answer away.
    """
    story, problem = _story(row), _problem(row, kind=kind, has_topic=has_topic)
    question, choices, characters = problem.question, [*problem.choices], [*problem.characters]
    given = row.get("answer")
    said = "list" if isinstance(given, list) else text_of(given, "answer")
    must_say, wrong = (_values(row, field, story) for field in MESSAGE_FIELDS)
    is_message = bool(must_say or wrong)
    for field, text in (("story", story), ("question", question), ("answer", said or is_message)):
        if not text:
            raise BadRow(
                f"{field} is missing or empty. Fill it in, or map its column with "
                f"columns={field}:YOURS. A column may be named for both story and question"
            )
    form: Form
    answer: str | tuple[str, ...]
    if is_message:
        if choices or (said and tuple(several(given, "answer", r"\|")) != must_say):
            raise BadRow("a message has no `answer` or `choices`. Move the answer to must_say")
        if both := values_in("\n".join(must_say), wrong):
            raise BadRow(f"no message can give all of must_say without {min(both)!r}. Drop one")
        form, answer = "message", must_say
        problem = replace(problem, recipients=tuple(_names(row.get("recipient"), "recipient")))
    elif choices:
        if isinstance(given, list):
            raise BadRow("the answer is a list, but a question with choices has one answer")
        form, answer = "choice", _picked(said, choices)
    elif polar := _polar(said, "" if isinstance(given, list) else question, story):
        form, answer = "yes_no", polar
    elif characters:
        form, answer = "list", _listed(given, characters)
        wrong = tuple(name for name in characters if name not in answer)
    else:
        form, answer = "free", _open_answer(given)
    labels = {"form": form} | ({"gold": str(answer)} if form == "yes_no" else {})
    if set_id := text_of(row.get("set_id"), "set_id"):
        labels["set"] = set_id
    return Item(
        text_of(row.get("id"), "id") or default_id,
        _in_form(problem, form),
        answer,
        labels,
        wrong=wrong,
        shuffle=not any(_ABOUT_OTHERS.search(choice) for choice in choices),
    )
