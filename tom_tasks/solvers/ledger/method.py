"""The ledger: calls read a story, and code does the nesting."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from pydantic import Field

from tom_tasks.core.asking import written_answer
from tom_tasks.core.calls import Reply, Request, Steps
from tom_tasks.core.method import Notes
from tom_tasks.core.problem import Conventions, Problem
from tom_tasks.solvers.ledger import prose
from tom_tasks.solvers.ledger.dialogue import (
    TURNS,
    denial_left,
    dialogue_roster,
    parse_source,
    parse_turn,
)
from tom_tasks.solvers.ledger.records import MORE, RECORD_PATTERN, UNREAD, key_of, parse_records
from tom_tasks.solvers.ledger.resolve import History, accounts_for, history_of
from tom_tasks.solvers.ledger.roster import Roster, narrative_roster
from tom_tasks.solvers.ledger.shapes import NEGATION, Shape, holders, needs_the_truth, shape_of
from tom_tasks.solvers.stages.common import (
    answer_fact,
    answer_who_knows,
    asks_who_knows,
    final_answer,
    story_events,
    whose_belief,
)
from tom_tasks.solvers.stages.events import Events, Views, listing
from tom_tasks.solvers.stages.formats import Asked, Format, Formats
from tom_tasks.solvers.stages.schemas import TEXT, object_of, texts_schema
from tom_tasks.solvers.stages.work import COMMON_PROMPTS, ViewMethod, Work
from tom_tasks.text.chain import Chain, is_among_speakers, parse_chain
from tom_tasks.text.characters import NAME
from tom_tasks.text.events import speakers

_RECORDS = Format(
    "records",
    parse_records,
    lambda events: 20 + 16 * len(events),
    lambda asked: texts_schema(asked, RECORD_PATTERN),
)
_TURN_SCHEMA = json.dumps(object_of({"speaker": {"type": "string", "enum": TURNS}}))
_TURNS = Format("turns", parse_turn, lambda _: 8, lambda _: _TURN_SCHEMA)
_SOURCES = Format(
    "sources", parse_source, lambda _: 60, lambda _: json.dumps(object_of({"quote": TEXT}))
)
_KNOWS = re.compile(r"\b(?:knows?|aware)\b|知道", re.IGNORECASE)
_SPEECH = re.compile(r'[,.!?]["”]')
_WORDS_IN_A_PLAIN_EVENT = 10
"""A story whose sentences are longer on average says too much in each for one record."""


class LedgerMethod(ViewMethod):
    """The model reads who finds out what; code works out who believes what."""

    name = "ledger"
    title = "Ledger"
    citation = "tom-tasks, after Sclar et al. (2023) and You et al. (arXiv:2610.17777)"
    prompt_files = (COMMON_PROMPTS, Path(__file__).with_name("prompts.toml"))
    version = 5
    is_system = True
    optional_stages = ("answer",)

    conventions: bool = Field(True, description="Use the conventions that the benchmark declares")
    trust_later_leavers: bool | None = Field(
        None, description="Hi-ToM's rule of trust; by default, on if the benchmark declares it"
    )
    entering_reveals: bool = Field(False, description="Whoever enters a room sees where things are")

    def solve(self, problem: Problem, notes: Notes) -> Steps[Reply]:
        work = Work(self, replace(problem, conventions=self._conventions(problem)), notes)
        names = () if parse_chain(problem) else holders(problem)
        chain = Chain(names) if names else (yield from whose_belief(work))
        if notes.stages.get("whose_belief"):
            return (yield from _from_story(work))
        if is_among_speakers(problem, chain.names):
            return (yield from _from_dialogue(work, chain))
        shape = shape_of(problem, has_chain=bool(chain.names))
        events, roster = story_events(work), None
        if _is_a_list_of_events(problem, events) and (chain.names or shape):
            roster = yield from _keep_roster(work, chain.names)
        if roster and accounts_for(roster, events, list(map(key_of, chain.names))):
            reply = yield from self._from_records(work, chain, shape, roster)
            if reply:
                return reply
        if shape and chain.names and (found := (yield from _from_prose(work, chain, shape))):
            return _by_code(work, found)
        return (yield from _from_story(work))

    def _conventions(self, problem: Problem) -> Conventions:
        declared = problem.conventions if self.conventions else Conventions()
        trust = self.trust_later_leavers
        return declared if trust is None else replace(declared, trust_later_leavers=trust)

    def _from_records(
        self, work: Work, chain: Chain, shape: Shape | None, roster: Roster
    ) -> Steps[Reply | None]:
        """None if someone may have seen more than the records say."""
        problem, history, options = work.problem, None, work.problem.choices
        if shape and shape.asks != "knows":
            options = options or (yield from prose.values_of(work))
            asked, events = replace(problem, choices=options), story_events(work)
            history = history_of(asked, roster, events, entering_reveals=self.entering_reveals)
        if history and not history.unseen_entries.isdisjoint(map(key_of, chain.names)):
            return None
        views = _views(work, chain.names, roster)
        if asks_who_knows(work, chain):
            return (yield from _by_sources(work, views))
        if shape and history and (found := _look_up(work, chain, history, shape)):
            return _by_code(work, found)
        return (yield from _from_view(work, chain, roster))

    def blank_reply(self, request: Request) -> str | None:
        """Nobody comes or goes, the first option is the latest, and nobody finds anything out."""
        fields = request.schema_for("").get("properties", {})
        lines = re.findall(r"(?m)^\d+: (.+)", request.prompt)
        story = request.prompt.partition("Story:\n")[2].partition("\n\n")[0].split("\n")
        replies: dict[str, object] = {
            "records": dict.fromkeys(fields, "it | other"),
            "turns": {"speaker": "talks"},
            "sources": {"quote": "".join(lines[2:3] or lines)},
            "change": {"change": story[-1], "afterwards": _first(fields, "afterwards")},
            "statement": {"quote": story[-1]},
            "ways": {"answer": "no", "way": "missed it"},
            "sequel": {"about": "a different event"},
        }
        said = replies.get(request.stage)
        return None if said is None else json.dumps(said)

    def dry_run_reply(self, request: Request) -> str:
        """Usable replies, after which the later stages are asked for."""
        if request.stage == "records":  # Records that leave nobody out, so none is read as prose.
            lines = re.findall(r"(?m)^(\d+): (.+)", request.prompt.rpartition("Events:")[2])
            people = {number: ", ".join(re.findall(NAME, text)) for number, text in lines}
            return json.dumps({number: f"{who} | enters | room" for number, who in people.items()})
        return self.blank_reply(request) or super().dry_run_reply(request)

    def dry_run_most(self, request: Request) -> str:
        """Unusable records and turns, after which every question takes further calls."""
        is_first = request.stage in ("records", "turns")
        return "" if is_first else self.dry_run_reply(request)


def _first(fields: dict[str, dict[str, list[str]]], name: str) -> str:
    return fields[name]["enum"][0] if name in fields else ""


def _is_a_list_of_events(problem: Problem, events: Events) -> bool:
    is_terse = len(problem.story.split()) < _WORDS_IN_A_PLAIN_EVENT * len(events)
    return problem.kind == "narrative" and is_terse and not _SPEECH.search(problem.story)


def _by_code(work: Work, reading: str | tuple[str, ...]) -> Reply:
    work.notes.answered_by = "code"
    return Reply(written_answer(work.problem, reading))


def _from_story(work: Work) -> Steps[Reply]:
    work.notes.answered_by = "story"
    work.notes.steps.append("Code could not settle this, so the model answered from the story.")
    return answer_fact(work)


def _from_prose(work: Work, chain: Chain, shape: Shape) -> Steps[str | None]:
    problem = work.problem
    if shape.asks == "knows":
        event = yield from prose.telling_of(work, shape.statement)
        is_known = event and (yield from prose.takes_up(work, chain.names, event, shape.statement))
        spellings = {choice.lower(): choice for choice in ("yes", "no", *problem.choices)}
        return None if is_known is None else spellings["yes" if is_known else "no"]
    options = problem.choices or (yield from prose.values_of(work))
    # Each option may take calls of its own, so many would cost more than they could settle.
    if not 2 <= len(options) <= prose.MOST_VALUES:
        return None
    if shape.after and prose.stating(work, shape.after):
        return None
    return (yield from prose.held_value(work, chain.names, options, problem.question))


def _keep_roster(work: Work, names: Sequence[str]) -> Steps[Roster | None]:
    events = story_events(work)
    [records] = yield from work.ask("records", Formats(_RECORDS, None), [Asked(events)])
    if records is None:
        return None
    work.notes.parsed("records_omissions", usable=all(r.verb != UNREAD for r in records))
    doubtful = (events[record.event - 1] for record in records if record.verb == MORE)
    if unsure := [event for event in doubtful if not NEGATION.search(event.text)]:
        asides = yield from prose.asides(work, unsure)
        records = tuple(replace(r, verb="other") if r.event in asides else r for r in records)
    return narrative_roster(events, records, map(key_of, names), work.problem.conventions)


def who_hears(work: Work) -> Steps[Roster | None]:
    """Who hears each utterance of a dialogue. None if most of the replies are unusable."""
    events = story_events(work)
    each = [Asked((event,), "dialogue") for event in events]
    turns = yield from work.ask("turns", Formats(_TURNS, None), each)
    if 2 * turns.count(None) >= len(turns):
        return None
    return dialogue_roster(events, tuple(turn or "talks" for turn in turns))


def _from_dialogue(work: Work, chain: Chain) -> Steps[Reply]:
    if (roster := (yield from who_hears(work))) is None:
        work.notes.views |= dict.fromkeys(chain.names)
        return (yield from _from_story(work))
    views = _views(work, chain.names, roster)
    if asks_who_knows(work, chain):
        return (yield from _by_sources(work, views))
    view = view_of(work, chain.names, roster)
    if denial := denial_left(work.problem, story_events(work), view):
        away = " or ".join(dict.fromkeys(chain.names))
        work.notes.steps.append(f"Each other option rests on what was said while {away} was away.")
        return _by_code(work, denial)
    return (yield from _from_view(work, chain, roster))


def view_of(work: Work, names: Sequence[str], roster: Roster) -> Events:
    """The events that all of these people witness. A speaker may be called by first name alone."""
    cast = speakers(work.problem.story) if work.problem.kind == "dialogue" else ()
    keys = set()
    for name in names:
        fuller = [speaker for speaker in cast if name in speaker.split()]
        keys.add(key_of(fuller[0] if name not in cast and len(fuller) == 1 else name))
    labels = {record.event for record in roster.records if record.verb == "is labelled"}
    events = story_events(work)
    return tuple(e for e in events if e.number in labels or keys <= roster.witnesses[e.number])


def _views(work: Work, names: Sequence[str], roster: Roster) -> Views:
    stage = "turns" if "turns" in work.notes.stages else "records"
    found = {name: view_of(work, [name], roster) for name in names}
    return work.record_views(stage, found, story_events(work))


def _look_up(work: Work, chain: Chain, history: History, shape: Shape) -> str | None:
    keys, found = list(map(key_of, chain.names)), None
    # "After Ana opens the box" is as good as "now" if nothing changes but what she finds.
    then = prose.stating(work, shape.after) if shape.after else None
    if then and any(version.event > then.number + 1 for version in history.versions):
        return None
    for length in range(bool(keys), len(keys) + 1):
        if found := history.held(keys[:length], at_start=shape.asks == "first"):
            holder = " > ".join(chain.names[:length]) or "In fact"
            text = story_events(work)[found.event - 1].text
            work.notes.steps.append(f"{holder}: {found.value}, by event {found.event}: {text}")
    return found.value if found else None


def _from_view(work: Work, chain: Chain, roster: Roster) -> Steps[Reply]:
    notes, events, view = work.notes, story_events(work), view_of(work, chain.names, roster)
    is_narrower = len(view) < len(events) and None not in notes.views.values()
    if not (chain.names and is_narrower) or needs_the_truth(work.problem):
        return (yield from _from_story(work))
    notes.answered_by = "view"
    named = " and ".join(dict.fromkeys(chain.names))
    notes.steps.append(f"The model answered from the events that {named} witnessed:")
    notes.steps += [f"Event {event.number}: {event.text}" for event in view]
    shown = work.listing(view)
    if work.problem.kind == "dialogue":  # Without a mark, a model cannot tell that any is missing.
        gap = work.prompt("gap", chain=" or ".join(dict.fromkeys(chain.names)))
        runs = groupby(events, set(view).__contains__)
        shown = "\n".join(listing(run) if is_heard else gap for is_heard, run in runs)
    return (yield from final_answer(work, "answer", events=shown, chain=named))


def _by_sources(work: Work, views: Views) -> Steps[Reply]:
    """Find once which events hold the information, and let code say who witnessed one."""
    problem, notes = work.problem, work.notes
    is_plain = not NEGATION.search(problem.question)
    sources = None
    # Without a topic, a yes/no question may state something false, which no event holds.
    if is_plain and (problem.topic or (problem.form == "list" and _KNOWS.search(problem.question))):
        # Drop the label and the answer, so that all questions of a set share one call.
        topic = "".join(re.sub(r"^\w+: ", "", problem.topic or problem.question).partition("?")[:2])
        asked = [Asked(story_events(work), problem.kind)]
        [sources] = yield from work.ask("sources", Formats(_SOURCES, None), asked, topic=topic)
    if sources is None:
        notes.answered_by = "view"
        return (yield from answer_who_knows(work, views))
    knowing = tuple(name for name, view in views.items() if any(e.number in sources for e in view))
    told = " and ".join(map(str, sources))
    notes.steps.append(f"Told in event {told}, known to: {', '.join(knowing) or '–'}")
    return _by_code(work, knowing if problem.form == "list" else "yes" if knowing else "no")
