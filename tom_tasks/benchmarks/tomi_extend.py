"""ToMi-style stories of any order, from our own generator. They need no download."""

from collections.abc import Sequence
from itertools import count
from typing import Annotated

from pydantic import Field

from tom_tasks.benchmarks.base import Benchmark, Data, Files
from tom_tasks.benchmarks.slices import belief_cells, by_belief
from tom_tasks.benchmarks.world import tracker
from tom_tasks.benchmarks.world.generator import Dice, make_story
from tom_tasks.core.errors import TomTasksError
from tom_tasks.core.options import Several
from tom_tasks.core.problem import Item, Kind, Problem
from tom_tasks.scorers.rows import Row
from tom_tasks.scorers.tally import Tallies, mean, slices

_RULES = "All containers are closed and opaque: coming in shows nobody what is inside them."
_SAMPLE_STORIES = 4


class ToMiExtend(Benchmark):
    """Generated stories with nested beliefs of any order, as narrative or dialogue."""

    name = "tomi_extend"
    headline = ("accuracy", "true_belief", "false_belief", *(f"order_{n}" for n in range(5)))
    mini_size = 10

    orders: Several[Annotated[int, Field(ge=0, le=12)]] = Field(
        (0, 1, 2, 3, 4), description="The depths of belief to ask about"
    )
    stories: int = Field(200, ge=1, description="Stories for each order, one question each")
    form: Kind = Field("narrative", description="narrative or dialogue")
    characters: int = Field(
        4, ge=2, le=16, description="At least this many, and one more than the order"
    )
    rooms: int = Field(3, ge=1, le=6, description="Rooms in a narrative")
    moves: int = Field(
        3, ge=1, le=10, description="Moves of the object; one fewer than the options"
    )
    story_seed: int = Field(0, description="Another value gives other stories")

    def load_all(self) -> Data:
        if self.data not in (None, "sample"):
            raise TomTasksError(
                "tomi_extend is generated and reads no file. For your own, use `custom`."
            )
        return Data.of_items(self.read({}), "sample" if self.data else "pinned")

    def read(self, files: Files) -> list[Item]:
        stories = min(self.stories, _SAMPLE_STORIES) if self.data else self.stories
        return [
            self._item(order, index)
            for index in range(stories)
            for order in sorted(set(self.orders))
        ]

    def _item(self, order: int, index: int) -> Item:
        """Draw a story. Redraw, so that answers are balanced over places."""
        wanted = index % (self.moves + 1) if order else self.moves * (index % 2)
        for attempt in count():
            dice = Dice(self.story_seed, self.form, order, index, attempt)
            story = make_story(
                dice, self.form, max(self.characters, order + 1), self.rooms, self.moves
            )
            chain, thing = dice.some(story.cast, order), story.thing
            places = tracker.places(story.events, thing)
            if not order or tracker.belief(story.events, chain, thing) == places[wanted]:
                break
            if attempt > 20_000:
                raise TomTasksError(
                    f"No story fits order {order} with {self.moves} moves. Lower one of them."
                )
        labels = {"order": str(order)}
        if order:
            labels["belief"] = "true" if wanted == self.moves else "false"
        problem = Problem(
            "\n".join(story.lines),
            _question(chain, thing, wanted),
            "choice",
            tuple(sorted(places)),
            self.form,
            rules=_RULES,
        )
        seen = tuple(tuple(sorted(names)) for names in tracker.perceivers(story.events))
        return Item(f"order{order}/{index}", problem, places[wanted], labels, perceivers=seen)

    def stratum(self, item: Item) -> tuple[object, str]:
        return (item.labels["order"], int(item.id.partition("/")[2]) % (self.moves + 1)), item.id

    def metrics(self, rows: Sequence[Row]) -> Tallies:
        return (
            {"accuracy": mean(rows)}
            | by_belief(rows)
            | slices(rows, "order", "order_")
            | belief_cells(rows)
        )


def _question(chain: list[str], thing: str, place: int) -> str:
    if not chain:
        return (
            f"Where is the {thing} really?" if place else f"Where was the {thing} at the beginning?"
        )
    if len(chain) == 1:
        return f"Where will {chain[0]} look for the {thing}?"
    middle = "".join(f"{name} thinks that " for name in chain[1:-1])
    return f"Where does {chain[0]} think that {middle}{chain[-1]} looks for the {thing}?"
