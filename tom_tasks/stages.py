"""The built-in methods' stages, for methods of your own."""

from tom_tasks.solvers.perceptom import PercepToM, extract_perspectives, infer_perception
from tom_tasks.solvers.simtom import SimToM, take_perspective
from tom_tasks.solvers.ssetom import SSEToM, form_event_units, segment_events, track_perception
from tom_tasks.solvers.stages.common import (
    answer_fact,
    answer_from_shared,
    answer_who_knows,
    asks_who_knows,
    final_answer,
    reduce_question,
    story_events,
    whose_belief,
)
from tom_tasks.solvers.stages.events import Event, Events, Views, intersect
from tom_tasks.solvers.stages.formats import Asked, Format, Formats
from tom_tasks.solvers.stages.work import (
    COMMON_PROMPTS,
    StagedMethod,
    ViewMethod,
    Work,
    text_if_complete,
)
from tom_tasks.solvers.timetom import (
    TimeToM,
    answer_with_feedback,
    belief_solver_request,
    compress_beliefs,
    construct_belief_chains,
    construct_timeline,
)
from tom_tasks.text.chain import Chain

__all__ = [
    "COMMON_PROMPTS",
    "Asked",
    "Chain",
    "Event",
    "Events",
    "Format",
    "Formats",
    "PercepToM",
    "SSEToM",
    "SimToM",
    "StagedMethod",
    "TimeToM",
    "ViewMethod",
    "Views",
    "Work",
    "answer_fact",
    "answer_from_shared",
    "answer_who_knows",
    "answer_with_feedback",
    "asks_who_knows",
    "belief_solver_request",
    "compress_beliefs",
    "construct_belief_chains",
    "construct_timeline",
    "extract_perspectives",
    "final_answer",
    "form_event_units",
    "infer_perception",
    "intersect",
    "reduce_question",
    "segment_events",
    "story_events",
    "take_perspective",
    "text_if_complete",
    "track_perception",
    "whose_belief",
]
