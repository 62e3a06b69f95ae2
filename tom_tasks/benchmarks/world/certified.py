"""Stories whose question needs every level of its chain.

The deciding move is the last that the whole chain sees. For each member, a later move is seen by
all the others, so leaving anyone out gives another answer. Those moves come in the order that gives
each prefix of the chain an event of its own.
"""

from collections.abc import Sequence

from tom_tasks.benchmarks.world import tracker
from tom_tasks.benchmarks.world.generator import (
    CONTAINERS,
    CONVERSATION,
    NAMES,
    ROOMS,
    THINGS,
    Dice,
    Story,
)
from tom_tasks.core.problem import Kind

HIGHEST_ORDER = 6
_CONTAINERS = (*CONTAINERS, "kettle", "saddlebag")


def places_at(order: int) -> int:
    """Enough places that no position among them is right 10 points more often than chance."""
    return 2 * order + 2


def effective_order(events: Sequence[tracker.Happening], chain: Sequence[str], thing: str) -> int:
    """How many different events settle the prefixes of the chain (You et al. 2026)."""
    seen = zip(events, tracker.perceivers(events), strict=True)
    moves = [names for e, names in seen if isinstance(e, tracker.Put) and e.thing == thing]
    return _distinct_last(moves, chain)


def _distinct_last(moves: Sequence[frozenset[str]], chain: Sequence[str]) -> int:
    prefixes = (chain[:length] for length in range(1, len(chain) + 1))
    lasts = (max((n for n, s in enumerate(moves) if s >= set(p)), default=-1) for p in prefixes)
    return len(set(lasts))


def has_shortcut(events: Sequence[tracker.Happening], chain: Sequence[str], thing: str) -> bool:
    """Whether the answer is also reality, a shorter prefix's, or the last person's own belief."""
    shorter = [*(chain[:length] for length in range(len(chain))), *[chain[-1:]] * (len(chain) > 1)]
    return tracker.belief(events, chain, thing) in {
        tracker.belief(events, c, thing) for c in shorter
    }


def _witnesses(
    dice: Dice, cast: list[str], chain: list[str], deciding: int
) -> list[frozenset[str]]:
    """Who sees each move. Everyone sees the first."""
    bystanders = [name for name in cast if name not in chain]

    def all_but(*absent: str) -> frozenset[str]:
        return frozenset(cast).difference(
            absent, dice.some(bystanders, dice.below(2))
        ) or frozenset(bystanders)

    before = [frozenset(cast), *(all_but(dice.one(cast)) for _ in range(deciding))]
    before[-1] = all_but() if deciding else before[-1]
    if len(before) == places_at(len(chain)):
        return before
    after = [all_but(name) for name in reversed(chain[1:])]
    after.insert(dice.below(len(after) + 1), all_but(chain[0]))
    while len(before) + len(after) < places_at(len(chain)):
        longer = list(after)
        longer.insert(dice.below(len(after) + 1), all_but(dice.one(chain)))
        after = longer if _distinct_last([*before, *longer], chain) == len(chain) else after
    return before + after


def make_certified(
    dice: Dice, kind: Kind, *, order: int, characters: int, deciding: int
) -> tuple[Story, list[str]]:
    """A story and its chain. `deciding` is the place of the answer among the object's places.

    It is at most `order + 1`; or the last place, for a control that reality answers.
    """
    story = Story(kind, dice.some(NAMES, max(characters, order + 1)), dice.one(THINGS))
    room = CONVERSATION if kind == "dialogue" else dice.one(ROOMS)
    chain, present = dice.some(story.cast, order), frozenset[str]()
    moves = _witnesses(dice, story.cast, chain, deciding)
    for container, seen in zip(dice.some(_CONTAINERS, len(moves)), moves, strict=True):
        for name in dice.some(sorted(seen ^ present), len(story.cast)):
            (story.enter if name in seen else story.leave)(name, room)
        story.put(dice.one(sorted(seen)), story.thing, container, room, first=not present)
        present = seen
    return story, chain
