"""One staged method at work on one problem: the object that every stage is given."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import ClassVar, TypeVar

from pydantic import Field

from tom_tasks.core.asking import instruction, question_block
from tom_tasks.core.budget import ANSWER, MESSAGE, budget
from tom_tasks.core.calls import Reply, Request, Steps
from tom_tasks.core.method import Method, Notes
from tom_tasks.core.problem import Problem
from tom_tasks.solvers.stages.events import (
    Events,
    View,
    Views,
    in_own_words,
    listing,
    views_in_full,
    views_together,
)
from tom_tasks.solvers.stages.formats import Asked, Format, Formats
from tom_tasks.solvers.stages.lines import without_events
from tom_tasks.solvers.stages.numbers import is_whole_json

COMMON_PROMPTS = Path(__file__).with_name("common.toml")
_FRAGMENTS = ("perceiving", "stays", "reading")
"""Templates that other templates receive as fields."""
_SOMEONE = re.compile(r"(?<=\w )[A-Z]\w+(?: [A-Z]\w+)?")
_ENDED = re.compile(r"(?m)^\W*End\W*$")
_MOST_TIMES_TYPICAL = 6
"""A small model may repeat a short reply until its token limit, and all of that is paid for."""
_WORTH_ASKING_AGAIN = (None, "truncated", "empty")
T = TypeVar("T")


class ViewMethod(Method):
    """A method that builds characters' views of a story in stages, and answers from those."""

    perceives = True
    writes_messages = True
    prompt_files: ClassVar[tuple[Path, ...]] = (COMMON_PROMPTS,)
    spare_fields: ClassVar[tuple[tuple[str, str], ...]] = (
        ("answer_yes_no", "character"),
        ("ask_again", "reply"),
    )
    label: ClassVar[str | None] = None
    """What goes before an event's number in answering prompts. None for no numbers."""

    @property
    def is_lean(self) -> bool:
        """Whether stages use their lean formats."""
        return False

    def dry_run_reply(self, request: Request) -> str:
        """Everyone knows every event, and a question is about the first person that it names."""
        if request.stage != "whose_belief":
            return re.split(r"\n(?:Events|Story):\n", request.prompt)[-1].partition("\n\n")[0]
        story, _, question = request.prompt.rpartition("Question: ")
        names = _SOMEONE.findall(question.partition("\n")[0])
        return next((name for name in names if name in story), "none")


class StagedMethod(ViewMethod):
    """A method with views that has a lean form beside its paper's."""

    lean: bool = Field(False, description="Code numbers the events and the model returns numbers")

    @property
    def is_lean(self) -> bool:
        return self.lean


def text_if_complete(reply: Reply) -> str:
    """A reply's text, or "" if it has a fault: half a list would pass for a shorter list.

    A reply that was cut off only after its JSON or its list had ended is complete.
    """
    is_padded = reply.fault == "truncated" and (
        is_whole_json(reply.text) or _ENDED.search(reply.text)
    )
    return "" if reply.fault and not is_padded else reply.text


@lru_cache(maxsize=256)  # Every question on a story asks for the same.
def _fields(asked: Asked, label: str) -> dict[str, object]:
    """What a stage's template may show."""

    def labels(numbers: Iterable[int]) -> str:
        return ", ".join(f"{label}{number}" for number in sorted(numbers))

    units = (f"{place}: {labels(numbers)}" for place, numbers in asked.units)
    return {
        # One event to a line, so that the clauses of a run-on story stay apart.
        "story": listing(asked.events),
        "events": listing(asked.events, label),
        "character": asked.character,
        "count": len(asked.events),
        "mentions": labels(e.number for e in asked.events_naming_character()) or "none",
        "turns": labels(e.number for e in asked.events_spoken()) or "no time",
        "units": "\n".join(units) or "(not known)",
    }


@dataclass(frozen=True)
class Work:
    """Makes a stage's requests and parses their replies, in whichever form the method has."""

    method: ViewMethod
    problem: Problem
    notes: Notes

    def listing(self, events: Events) -> str:
        """Events as the method's answering prompts show them."""
        return listing(events, self.method.label)

    def list_views(self, views: Views) -> str:
        """Several characters' views, as a list question or a message shows them."""
        is_brief = self.method.is_lean or self.problem.form == "list"
        return (views_together if is_brief else views_in_full)(views, self.method.label)

    def prompt(self, template: str, **values: object) -> str:
        """One of the method's templates, filled in."""
        templates, kind = self.method.templates, self.problem.kind
        fragments = {name: templates.render(name, kind) for name in _FRAGMENTS}
        return self.method.prompt(template, self.problem, **fragments, **values)

    def question(
        self, template: str, stage: str = "answer", *, wording: str | None = None, **values: object
    ) -> Request:
        """A request that puts the problem's question, or `wording` in its place."""
        block, closing = question_block(self.problem, wording), instruction(self.problem)
        prompt = self.prompt(template, question=block, instruction=closing, **values)
        limit = MESSAGE if self.problem.form == "message" else ANSWER
        return Request(stage, prompt, max_tokens=limit)

    def ask(
        self, stage: str, formats: Formats[T], asked: Sequence[Asked], **values: object
    ) -> Steps[list[T | None]]:
        """Make one story-level call for each of `asked`. An unusable reply is None, and counted."""
        read = yield from self._ask(stage, formats, asked, values)
        return [found for found, _ in read]

    def ask_views(
        self, stage: str, formats: Formats[View], asked: Sequence[Asked], *, pass_on: bool = False
    ) -> Steps[Views]:
        """Ask for each character's view. With `pass_on`, an unreadable reply stands as the view."""
        views: Views = {}
        read = yield from self._ask(stage, formats, asked, {})
        for each, (view, reply) in zip(asked, read, strict=True):
            name = each.character
            self.notes.skipped += view.skipped if view else 0
            views |= self.record_views(stage, {name: view.of(each.events) if view else None})
            if view is None and pass_on and not self.method.is_lean:
                views[name] = in_own_words(without_events(text_if_complete(reply), each.events))
        return views

    def record_views(self, stage: str, found: Mapping[str, Events | None]) -> Views:
        """Note each character's view. One that could not be read is empty, and a failed stage."""
        for name, view in found.items():
            self.notes.parsed(stage, usable=view is not None)
            self.notes.views[name] = None if view is None else sorted({e.place for e in view})
        return {name: view or () for name, view in found.items()}

    def _ask(
        self, stage: str, formats: Formats[T], asked: Sequence[Asked], values: Mapping[str, object]
    ) -> Steps[list[tuple[T | None, Reply]]]:
        chosen = formats.lean if self.method.is_lean else formats.paper
        read: list[tuple[T | None, Reply]] = [(None, Reply(""))] * len(asked)
        if chosen is None:
            return read
        first = [self._request(stage, chosen, each, values) for each in asked]
        pending = dict(enumerate(first))
        for attempt in range(1, chosen.repairs + 2):
            replies = yield list(pending.values())
            for place, reply in zip(list(pending), replies, strict=True):
                found = chosen.parse(text_if_complete(reply), asked[place])
                read[place] = found, reply
                del pending[place]
                if found is None and reply.fault in _WORTH_ASKING_AGAIN:
                    again = self.prompt(chosen.again, asked=first[place].prompt, reply=reply.text)
                    pending[place] = replace(first[place], prompt=again, sample=attempt)
        self.notes.parsed(stage, usable=all(found is not None for found, _ in read))
        return read

    def _request(
        self, stage: str, chosen: Format[T], asked: Asked, values: Mapping[str, object]
    ) -> Request:
        prompt = self.prompt(chosen.template, **_fields(asked, chosen.label), **values)
        tokens = chosen.tokens(asked.events)
        # A user's own prompt may ask for a copy of the dialogue.
        is_own = self.method.templates.is_own_in_dialogue(chosen.template)
        typical = (asked.kind == "dialogue" and is_own and chosen.typical_in_dialogue) or tokens
        return Request(
            stage,
            prompt,
            max_tokens=budget(min(tokens, _MOST_TIMES_TYPICAL * typical)),
            shared=True,
            perception=True,
            schema=chosen.schema(asked) if chosen.schema else None,
            expected_tokens=typical,
        )
