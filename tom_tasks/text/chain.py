"""Whose belief a question asks for, worked out from its grammar and the story's names.

The chain of "Where does John think Bob looks?" is (John, Bob). A question of fact has the empty
chain. None means that the model must be asked. It is the answer to every doubt, because a wrong
chain changes a method in silence and asking only costs a call.
"""

from dataclasses import dataclass
from itertools import groupby

from tom_tasks.core.problem import Problem
from tom_tasks.text.chain_chinese import parse_chinese
from tom_tasks.text.chain_english import parse_english
from tom_tasks.text.characters import HAN, characters_named, find_name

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
