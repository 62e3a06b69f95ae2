"""Whose belief a question asks for, worked out from its grammar and the story's names.

The chain of "Where does Ana think Ben looks?" is (Ana, Ben). A question of fact has the empty
chain. None means that the model must be asked. It is the answer to every doubt, because a wrong
chain changes a method in silence and asking only costs a call.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from tom_tasks.core.problem import Problem
from tom_tasks.text.chain_chinese import parse_chinese
from tom_tasks.text.chain_english import parse_english
from tom_tasks.text.characters import HAN, characters_named, find_name
from tom_tasks.text.events import speakers

__all__ = ["Chain", "characters_named", "find_name", "parse_chain"]

# In characters. The grammar is for one sentence, and the bound keeps parsing linear in the input.
_LONGEST_QUESTION = 2000


@dataclass(frozen=True, slots=True)
class Chain:
    """The characters whose beliefs a question nests, outermost first."""

    names: tuple[str, ...]
    first_order: str = ""
    """The question put to the innermost character alone, where the wording allows it."""


def parse_chain(problem: Problem) -> Chain | None:
    """The chain of the problem's question, or None if the model must be asked."""
    question = " ".join(problem.question.split()).strip('"')
    if len(question) > _LONGEST_QUESTION:
        return None
    parse = parse_chinese if HAN.search(question) else parse_english
    parsed = parse(question, problem)
    if parsed is None:
        return None
    written, first_order = parsed
    is_spoken = problem.kind == "dialogue" and speakers(problem.story)
    if written and is_spoken and not is_among_speakers(problem, written):
        return parse_chain(replace(problem, kind="narrative"))
    spellings = []
    for name in written:
        spelling = name if f"{name}:" in problem.story else find_name(name, problem.story)
        # A question may be about someone who never joined the conversation.
        if spelling is None and problem.kind != "dialogue" and name not in problem.characters:
            return None
        spellings.append(spelling or name)
    # What Ana thinks she thinks is what she thinks.
    names = tuple(name for name, _ in groupby(spellings))
    return Chain(names, first_order if len(names) > 1 else "")


def is_among_speakers(problem: Problem, names: Sequence[str]) -> bool:
    """Whether these people are in a dialogue, as against in a story that its speakers tell."""
    cast = speakers(problem.story) if problem.kind == "dialogue" else ()
    speaks = any(name in (speaker, *speaker.split()) for name in names for speaker in cast)
    return bool(cast and names) and (speaks or not all(find_name(n, problem.story) for n in names))
