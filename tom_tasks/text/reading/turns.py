"""Finds the model's own words: no template tokens, no echo of the prompt, no invented turn."""

import re

from tom_tasks.core.asking import INSTRUCTIONS
from tom_tasks.core.problem import Problem
from tom_tasks.text.events import match_key, split_events

_TOKEN = re.compile(
    r"(?:<[|｜][\w▁/:.-]{1,40}[|｜]?>|<\w{1,40}\|>|\[\|\w{1,40}\|\]|\[/?INST\]|<</?SYS>>"
    r"|\[END FINAL RESPONSE\]|</?(?:\w{1,20}:)?(?:s|[be]o[st]|pad|\w{1,9}_of_(?:turn|text))>)"
    r"(?:(?:system|user|human|assistant|model)(?=\s|<|$))?"
)
_USER = re.compile(r"user|human|system|\[INST|<<SYS", re.IGNORECASE)
_MODEL = re.compile(r"assistant|model|bot|/INST", re.IGNORECASE)
_BOX = re.compile(r"<\|(?:(begin|start)_of_box|end_of_box|box_(?:(start)|end))\|>")
# These tokens wrap a part of a turn. Any other is taken to end the turn, which can at worst leave
# the reply unreadable.
_WRAPS = re.compile(r"answer|solution|response|output|message|(?<!of)_text|pad", re.IGNORECASE)
_SPEAKS_AS_USER = re.compile(
    r"(?<![A-Za-z])(?<![a-z] )(?:Human|HUMAN|User|USER|用户)\*{0,2}[:：]|\n(?:user|User)\n"
    r"|\n#{1,4} (?:Instruction|Input|Human|User)\b|\bYou are an? (?:AI|helpful) assistant"
)

# In mid-line only a capital tells a heading from the ordinary word.
_HEADING = re.compile(
    r"(?:^[^\w\n]{0,6}|(?P<inline>(?<=[\s.。\]'])(?![a-z])))"
    r"(?i:(?P<question>q|(?:(?:next|new|another|follow-up) )?question|(?:下一个?)?问题|下一题)"
    r"|story|problem|passage|context|example|故事)"
    r" ?\d{0,3}\*{0,2} ?(?:[:：=\]】]|(?<=\d)[.)]|$)",
    re.MULTILINE,
)
# A question with no heading shows by what follows it: a list of options, or a line for its answer.
_QUIZ = re.compile(
    r"[?？]\W{0,8}(?:(?:[A-Za-z]{1,12} )?(?i:options|choices|answers)\W{1,8})?A[.):\]].{1,200}?"
    r"\s\W{0,3}B[.):\]]|[?？]\s{1,4}\W{0,4}(?:Answer|A|答案?)\W{0,2}[:：]"
)
_QUESTION_AND_ANSWER = re.compile(
    r"(?:\n|(?<=[.!] )Question: )([^\n.?]{1,200}\?)\s{1,4}\W{0,4}Answer\W{0,2}:"
)
_SECOND_THOUGHT = re.compile(r"\b(?:wait|hmm|really|sure|right|correct)\b", re.IGNORECASE)
_ANSWERED = re.compile(
    r"\[\[[A-Z]\]\]|\\boxed\{"
    r"|(?:^|\n)[^\w\n]{0,6}(?i:(?:final )?answer|答案)\*{0,2}[:：][ *]{0,6}\w"
    r"|(?:(?i:answer)(?: is)?|答案[是为]?)\W{1,8}(?:[A-Z]\b(?! [a-z])|(?i:yes|no)\b)"
    r"|(?:答案[是为]?|故选)[A-Z]"
    r"|^\W{0,6}(?:[A-Z](?:[).\]\n]|\*\*)|(?i:yes|no)[,.!\n*])"
)
_ASKED = re.compile(r"[^?？\n]{1,400}[?？]")
_NAME_OR_THING = re.compile(r"(?<=\w )[A-Z][a-z]+|(?<=\bthe )\w+")
_HAN = re.compile(r"[\u4e00-\u9fff]")
_INSTRUCTION = re.compile("|".join(re.escape(text) for text in INSTRUCTIONS))
_SHORTEST_ECHO = 24
_LONGEST_ANSWER_LINE = 80


def own_words(text: str, problem: Problem) -> str:
    """The reply without what it copies from the prompt, or invents as a next turn."""
    text = _first_turn(text, problem)
    if turn := _SPEAKS_AS_USER.search(text, 1):
        text = text[: turn.start()]
    text = _without_other_questions(_before_next_question(text, problem), problem).strip()
    return text if len(text) < _SHORTEST_ECHO else _without_echo(text, problem)


def _first_turn(text: str, problem: Problem) -> str:
    """What the model says up to the first template token that ends its turn."""
    text = _BOX.sub(lambda token: "<answer>" if token.lastindex else "</answer>", text)
    text = _TOKEN.sub(lambda token: " " if _WRAPS.search(token[0]) else token[0], text)
    position, is_user, was_asked = 0, False, True
    for token in _TOKEN.finditer(text):
        if said := text[position : token.start()].strip():
            if not is_user:
                return said if was_asked else ""
            # A user's turn before the reply is the prompt again, or else the model's invention.
            was_asked = problem.question.strip() in said
        if _USER.search(token[0]) or _MODEL.search(token[0]):
            is_user = not _MODEL.search(token[0])
        position = token.end()
    return text[position:].strip() if was_asked and not is_user else ""


def _before_next_question(text: str, problem: Problem) -> str:
    """The reply up to the first question that it goes on to ask and answer for itself."""
    if answered := _ANSWERED.search(text):
        if more := _HEADING.search(text, answered.end()):
            text = text[: more.start()]
        if quiz := _QUIZ.search(text, answered.end()):
            start = max(text.rfind(stop, 0, quiz.start()) + 1 for stop in "\n.。]")
            if start >= answered.end() and not _SECOND_THOUGHT.search(text, start, quiz.start()):
                text = text[:start]
    given = f"{problem.topic} {problem.question}"
    for asked in _QUESTION_AND_ANSWER.finditer(text):
        strangers = (w for w in _NAME_OR_THING.findall(asked[1]) if w.istitle() and w not in given)
        if any(strangers) and not _HEADING.match(asked[1]):
            return text[: asked.start()]
    return text


def _without_other_questions(text: str, problem: Problem) -> str:
    """Drop each part of the reply that stands under the heading of a question that is not ours."""
    headings = [h for h in _HEADING.finditer(text) if h["question"] and h["inline"] is None]
    bounds = [*(heading.start() for heading in headings), len(text)]
    kept = [text[: bounds[0]]]
    for heading, end in zip(headings, bounds[1:], strict=True):
        asked = _ASKED.match(text[heading.end() : end].lstrip(" *\n"))
        opens_reply = heading.start() == 0 and not problem.question
        if not asked or opens_reply or _is_ours(asked[0], problem):
            kept.append(text[heading.start() : end])
    return "".join(kept)


def _is_ours(asked: str, problem: Problem) -> bool:
    """Whether a question is the problem's: a paraphrase keeps its people and its things."""
    question, given = problem.question.strip(), f"{problem.topic} {problem.question}"
    if not question:
        return False
    if match_key(asked) in match_key(given) or question in asked:
        return True
    if _HAN.search(asked):
        return set(_HAN.findall(asked)) <= set(given)
    theirs, ours = _NAME_OR_THING.findall(asked), _NAME_OR_THING.findall(question)
    same_people = [w for w in theirs if w.istitle()] == [w for w in ours if w.istitle()]
    words = re.findall(r"\w+", asked.lower())
    shared = [word for word in words if word in re.findall(r"\w+", question.lower())]
    same_kind = shared[:1] == words[:1] and 2 * len(shared) >= len(words)
    return same_people and same_kind and all(word in given for word in theirs)


def _without_echo(text: str, problem: Problem) -> str:
    question = problem.question.strip()
    if not (question and question in text):
        if _copies_opening(text, problem):
            return ""
        parts = _INSTRUCTION.split(text)
        return parts[-1].strip() or parts[0].strip()
    before, _, after = text.rpartition(question)
    if _INSTRUCTION.search(after):
        after = _INSTRUCTION.split(after)[-1]
    elif not _retells(before, problem):
        return text.replace(question, " ").strip()
    # The prompt was echoed. An answer can stand on the line before the echo, or after it.
    first = before.strip().partition("\n")[0]
    answered = len(first) < _LONGEST_ANSWER_LINE and re.match(
        r"\W*(?:answer\W*:|[A-Z][).\]]|(?:yes|no)\W*$)", first, re.I
    )
    return (f"{first}\n{after}" if answered else after).strip()


def _copies_opening(text: str, problem: Problem) -> bool:
    """Whether the reply is an echo that the token limit cut off before the question."""
    said = match_key(text)
    if not any(match_key(rules + problem.story).startswith(said) for rules in {"", problem.rules}):
        return False
    events = split_events(problem.story, problem.kind)
    return bool(events) and len(said) > len(match_key(events[0]))


def _retells(text: str, problem: Problem) -> bool:
    events, said = split_events(problem.story, problem.kind), match_key(text)
    return bool(events) and 2 * sum(match_key(event) in said for event in events) > len(events)
