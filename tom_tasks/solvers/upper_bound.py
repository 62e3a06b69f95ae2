"""An oracle baseline: what a model scores when it is handed the gold perception."""

from dataclasses import replace
from pathlib import Path

from tom_tasks.core.calls import Reply, Steps
from tom_tasks.core.errors import TomTasksError
from tom_tasks.core.method import Notes
from tom_tasks.core.problem import Item, Problem
from tom_tasks.scorers.perception import perceived
from tom_tasks.solvers.stages.common import listed_characters
from tom_tasks.solvers.stages.events import Events, listing, number_events, views_together
from tom_tasks.solvers.vanilla import Vanilla
from tom_tasks.text.chain import parse_chain


class UpperBound(Vanilla):
    """An oracle baseline: answers from the events that the characters really perceive."""

    name = "upper_bound_gold_perception"
    title = "Gold perception"
    version = 4
    takes_examples = False
    writes_messages = False
    is_oracle = True
    prompt_files = (Path(__file__).with_name("vanilla.toml"),)

    def solve(self, problem: Problem, notes: Notes) -> Steps[Reply]:
        # No model is asked for a chain here, so an uncertain one has left the story whole.
        is_certain = parse_chain(problem) is not None
        notes.parsed("whose_belief", usable=problem.form == "list" or is_certain)
        return super().solve(problem, notes)

    def problem_for(self, item: Item, seed: int) -> Problem:
        """The problem with its story cut down by the gold perceivers."""
        if item.perceivers is None:
            raise TomTasksError(
                f"{self.name} needs gold perceivers, and item {item.id} has none. "
                "Use tomi, tomi_extend, or fantom with perceivers=true."
            )
        problem = item.shown(seed)
        events = number_events(problem.story, problem.kind)

        def seen_by(*names: str) -> Events:
            kept = set(range(len(events))).intersection(*(perceived(item, name) for name in names))
            return tuple(events[index] for index in sorted(kept))

        if problem.form == "list":
            views = {name: seen_by(name) for name in listed_characters(problem)}
            return replace(problem, story=views_together(views, None))
        chain = parse_chain(problem) if item.labels.get("order") != "0" else None
        names = chain.names if chain else ()
        return replace(problem, story=listing(seen_by(*names))) if names else problem
