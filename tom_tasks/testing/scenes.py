"""How the ideal reader finds a story in a prompt, and who perceives its events."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from tom_tasks.benchmarks.world import tracker
from tom_tasks.benchmarks.world.generator import CONVERSATION
from tom_tasks.benchmarks.world.sentences import parse_story
from tom_tasks.text.events import speakers_of

Scene = list[tuple[frozenset[str], str]]
"""Each event's perceivers and place."""
_NEARBY = 4
_SPOKEN = (
    (r"Hello, I am joining.*", f"entered the {CONVERSATION}"),
    (r"I have to step out.*", f"left the {CONVERSATION}"),
    (r"I have just (.*)", r"\1"),
    (r"I keep wondering.*", "hummed"),
)


def block(prompt: str, heading: str) -> str:
    """What follows a heading, up to the closing lines."""
    return (
        prompt.partition(f"\n{heading}\n")[2]
        .rpartition("\n\n")[0]
        .partition("\n\nEvents by place:")[0]
    )


def story_lines(prompt: str) -> Sequence[str]:
    """The lines under "Story:"."""
    return block(prompt, "Story:").split("\n")


def numbered(prompt: str) -> dict[int, str]:
    """The lines under "Events:", by number."""
    return {
        int(n): text for n, text in re.findall(r"(?m)^[tE]?(\d+): (.*)", block(prompt, "Events:"))
    }


def _narrated(line: str) -> str:
    name, _, said = line.partition(": ")
    for pattern, narration in _SPOKEN:
        if found := re.fullmatch(pattern, said):
            return f"{name} {found.expand(narration)}"
    return line


@lru_cache(maxsize=256)
def scene(lines: tuple[str, ...]) -> Scene:
    """Who perceives each line, and where it happens."""
    if story := parse_story([_narrated(line) for line in lines]):
        seen = tracker.perceivers(story)
        return [
            (names, e.room or f"mind of {' and '.join(sorted(names))}")
            for names, e in zip(seen, story, strict=True)
        ]
    talking = [speakers_of(line) for line in lines]
    if all(talking):
        near = (talking[max(0, i - _NEARBY) : i + _NEARBY] for i in range(len(lines)))
        return [
            (frozenset(name for names in group for name in names), CONVERSATION) for group in near
        ]
    return [(frozenset({"everyone"}), "here")] * len(lines)


def known_to(lines: Iterable[str], name: str) -> list[int]:
    """The numbers of the lines that someone perceives."""
    seen = (names | {each.split()[0] for each in names} for names, _ in scene(tuple(lines)))
    return [n for n, names in enumerate(seen, 1) if names & {name, "everyone"}]
