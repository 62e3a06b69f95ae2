"""Discrete World Models (Huang et al. 2024): describe the state of things after each part."""

from pathlib import Path

from pydantic import Field

from tom_tasks.core.asking import instruction, question_block
from tom_tasks.core.budget import REASONED_ANSWER, budget
from tom_tasks.core.calls import Reply, Request, Steps
from tom_tasks.core.method import Method, Notes
from tom_tasks.core.problem import Problem
from tom_tasks.solvers.stages.events import listing, number_events

_NOTE_TOKENS = 120


class DWM(Method):
    """Note the world and everyone's beliefs after each part of the story, then reason."""

    name = "dwm"
    title = "DWM"
    citation = "Huang et al. (2024)"
    prompt_files = (Path(__file__).with_suffix(".toml"),)

    parts: int = Field(3, ge=1, description="Into how many parts the story is split")

    def solve(self, problem: Problem, notes: Notes) -> Steps[Reply]:
        story = yield from self._annotate(problem, notes)
        asked, closing = question_block(problem), instruction(problem, direct=False)
        prompt = self.prompt("answer", problem, story=story, question=asked, instruction=closing)
        [reply] = yield [Request("answer", prompt, max_tokens=REASONED_ANSWER, expected_tokens=250)]
        return reply

    def dry_run_reply(self, request: Request) -> str:
        return "word " * _NOTE_TOKENS

    def _annotate(self, problem: Problem, notes: Notes) -> Steps[str]:
        """The story with a note after each part. A note that is empty or cut off is left out."""
        events = number_events(problem.story, problem.kind)
        parts, told = min(self.parts, len(events)), list[str]()
        for part in range(parts):
            told.append(
                listing(events[len(events) * part // parts : len(events) * (part + 1) // parts])
            )
            request = Request(
                "note",
                self.prompt("note", problem, story="\n\n".join(told)),
                max_tokens=budget(2 * _NOTE_TOKENS),
                shared=True,
                perception=True,
                expected_tokens=_NOTE_TOKENS,
            )
            [note] = yield [request]
            notes.parsed("note", usable=not note.fault)
            told += [] if note.fault else [f"Note: {' '.join(note.text.split())}"]
        return "\n\n".join(told)
