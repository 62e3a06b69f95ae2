"""PercepToM (Jung et al. 2024): infer who perceives what, then isolate a perspective by code."""

import json
from collections.abc import Sequence
from pathlib import Path

from tom_tasks.core.calls import Reply, Request, Steps
from tom_tasks.core.method import Notes
from tom_tasks.core.problem import Problem
from tom_tasks.solvers.stages.common import (
    answer_fact,
    answer_from_shared,
    story_events,
    whose_belief,
)
from tom_tasks.solvers.stages.events import Views, copy_tokens
from tom_tasks.solvers.stages.formats import Asked, Format, Formats
from tom_tasks.solvers.stages.perceivers import (
    Perceivers,
    parse_perceiver_map,
    parse_perceivers,
    perceived_by,
)
from tom_tasks.solvers.stages.schemas import texts_schema
from tom_tasks.solvers.stages.work import COMMON_PROMPTS, StagedMethod, Work
from tom_tasks.text.events import speakers_of

_PERCEPTION = Formats(
    paper=Format(
        "perception",
        parse_perceivers,
        lambda events: copy_tokens(events) + 24 * len(events),
        repairs=1,
    ),
    lean=Format(
        "perception_lean",
        parse_perceiver_map,
        lambda events: 40 + 14 * len(events),
        schema=texts_schema,
        repairs=1,
    ),
)


class PercepToM(StagedMethod):
    """List the perceivers of every event, and keep the events that the whole chain perceives."""

    name = "perceptom"
    title = "PercepToM"
    citation = "Jung et al. (2024)"
    version = 5
    prompt_files = (COMMON_PROMPTS, Path(__file__).with_suffix(".toml"))
    spare_fields = (*StagedMethod.spare_fields, ("answer", "perceiving"))

    def dry_run_reply(self, request: Request) -> str:
        shown = super().dry_run_reply(request)
        if request.stage != "perception":
            return shown
        keys = (line.partition(": ")[0] if self.lean else line for line in shown.splitlines())
        return json.dumps(dict.fromkeys(keys, "everyone"))

    def solve(self, problem: Problem, notes: Notes) -> Steps[Reply]:
        work = Work(self, problem, notes)
        chain = yield from whose_belief(work)
        if not chain.names:
            return (yield from answer_fact(work))
        perceivers = yield from infer_perception(work)
        views = extract_perspectives(work, chain.names, perceivers)
        return (yield from answer_from_shared(work, chain, views))


def infer_perception(work: Work) -> Steps[Perceivers | None]:
    """Perception inference: who perceives each event, in one call. None if that is unusable."""
    events = story_events(work)
    [found] = yield from work.ask("perception", _PERCEPTION, [Asked(events, work.problem.kind)])
    if found is not None:
        work.notes.skipped += len(events) - len(found)
    return found


def extract_perspectives(work: Work, names: Sequence[str], perceivers: Perceivers | None) -> Views:
    """Perspective context extraction: code keeps the events that list each character."""
    events = story_events(work)
    if perceivers and work.problem.kind == "dialogue":
        # Speakers hear their own words. A model can leave a latecomer out of every list.
        spoken = {event.number: frozenset(speakers_of(event.text)) for event in events}
        perceivers = {number: named | spoken[number] for number, named in perceivers.items()}
    found = {name: perceived_by(name, perceivers, events) if perceivers else None for name in names}
    return work.record_views("perception", found)
