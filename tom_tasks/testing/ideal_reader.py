"""A scripted stand-in for a model, which sees nothing but the text of a prompt.

It carries out perception stages perfectly on template stories, and follows the belief solver's
feedback. Otherwise it answers with the last place that its prompt shows (the first, for a memory
question). It has no theory of mind of its own, so any gain comes from a method's plumbing.

On free prose it only plays along: it takes a speaker to be present near their own utterances,
and everyone to see all of a narrative. That gives replies of the right form and length.
"""

import json
import re
import tomllib
from collections.abc import Callable
from functools import cache

from tom_tasks import registry
from tom_tasks.core.errors import TomTasksError
from tom_tasks.results.identity import is_built_in
from tom_tasks.testing import record_stages
from tom_tasks.testing.naive_answers import answer_naively
from tom_tasks.testing.scenes import block, known_to, numbered, scene, story_lines

_COMING_OR_GOING = re.compile(
    r"(?!The )[A-Z]\w+(?:(?:,| and)? [A-Z]\w+)* (?:entered|exited|left|is in) the "
)
_OPENING_WORDS = 4
_TEMPLATES = {"known": "belief_chain"}
"""The templates that are not named for their stage."""


def _presence(prompt: str, numbers: list[int]) -> dict[str, object]:
    """One character's stays, with the exceptions if the prompt asks for them."""
    if '"unnoticed"' not in prompt:
        firsts, lasts = ([n for n in numbers if n + step not in numbers] for step in (-1, 1))
        return {"stays": [{"enters": a, "exits": b} for a, b in zip(firsts, lasts, strict=True)]}
    stays = [{"enters": numbers[0], "exits": numbers[-1]}] if numbers else []
    gaps = [n for n in range(numbers[0], numbers[-1]) if n not in numbers] if numbers else []
    return {"stays": stays, "unnoticed": gaps, "label": None}


def _compact(**value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _keep(prompt: str, events: dict[int, str], numbers: list[int]) -> str:
    if "Reply in JSON" in prompt:
        return _compact(**_presence(prompt, numbers))
    return "\n".join(f"t{number}: {events[number]}" for number in numbers) or "none"


def _name(prompt: str) -> str:
    closing = prompt.rpartition("\n\n")[2]
    pattern = r"^(.+?) (?:is named in|speaks at) |events that (.+?) is aware of"
    return "".join(re.findall(pattern, closing)[0])


def _number(prompt: str) -> str:
    label = "t" if "t1:" in prompt.partition("\n")[0] else "E"
    return "\n".join(f"{label}{n}: {line}" for n, line in enumerate(story_lines(prompt), 1))


def _chain(prompt: str) -> str:
    events = numbered(prompt)
    return _keep(prompt, events, known_to(events.values(), _name(prompt)))


def _compress(prompt: str) -> str:
    events = numbered(prompt)
    kept = [n for n, line in events.items() if not _COMING_OR_GOING.match(line)]
    if '"other"' not in prompt:
        return _keep(prompt, events, kept)
    kinds = {n: "exits" if re.search("exited|left", e) else "enters" for n, e in events.items()}
    return _compact(**{str(n): "other" if n in kept else kind for n, kind in kinds.items()})


def _retell(prompt: str) -> str:
    lines = story_lines(prompt)
    return "\n".join(lines[number - 1] for number in known_to(lines, _name(prompt))) or "none"


def _perceivers(prompt: str) -> str:
    lines = tuple(story_lines(prompt))
    pairs = zip(lines, scene(lines), strict=True)
    return json.dumps(
        [{"event": line, "perceivers": sorted(names)} for line, (names, _) in pairs],
        ensure_ascii=False,
    )


def _perceivers_by_number(prompt: str) -> str:
    lines = tuple(numbered(prompt).values())
    seen = [sorted(names) for names, _ in scene(lines)]
    return _compact(**{str(n): ", ".join(names) for n, names in enumerate(seen, 1)})


def _locations(prompt: str) -> str:
    places = [place for _, place in scene(tuple(numbered(prompt).values()))]
    if "Reply in JSON" not in prompt:
        return "\n".join(f"E{n}: {place}" for n, place in enumerate(places, 1))
    return _compact(**{str(n): place for n, place in enumerate(places, 1)})


def _track(prompt: str) -> str:
    if "Reply in JSON" in prompt:
        return _chain(prompt)
    lines, name = tuple(numbered(prompt).values()), _name(prompt)
    known = known_to(lines, name)
    return "\n".join(
        f"E{n}: ({name}, {'present' if n in known else 'absent'}, {place})"
        for n, (_, place) in enumerate(scene(lines), 1)
    )


def _whose(prompt: str) -> str:
    story = block(prompt, "Story:")
    question = prompt.rpartition("\nQuestion: ")[2].partition("\n")[0]
    return next(
        (n for n in re.findall(r"(?<=\w )[A-Z]\w+(?: [A-Z]\w+)?", question) if n in story), "none"
    )


def _perception(prompt: str) -> str:
    return _perceivers(prompt) if "\nStory:\n" in prompt else _perceivers_by_number(prompt)


def _perspective(prompt: str) -> str:
    return _retell(prompt) if "\nStory:\n" in prompt else _chain(prompt)


_STAGES: dict[str, Callable[[str], str]] = {
    "whose_belief": _whose,
    "timeline": _number,
    "segmentation": _number,
    "belief_chain": _chain,
    "compression": _compress,
    "perspective": _perspective,
    "perception": _perception,
    "locations": _locations,
    "tracking": _track,
    **record_stages.STAGES,
    "reasoning": answer_naively,
    **dict.fromkeys(("answer", "initial_answer", "belief_solver", "feedback"), answer_naively),
}


@cache
def _stages_by_opening() -> dict[str, str]:
    """The first words of each built-in template, with the stage that it is named for."""
    found: dict[str, str] = {}
    for method in registry.methods().values():
        for path in method.prompt_files if is_built_in(method) else ():
            for name, text in tomllib.loads(path.read_text(encoding="utf-8")).items():
                stage = name.removesuffix("_dialogue").removesuffix("_lean")
                opening = " ".join(re.split(r"[{\n]", text)[0].split()[:_OPENING_WORDS])
                if opening and (stage := _TEMPLATES.get(stage, stage)) in _STAGES:
                    found.setdefault(opening, stage)
    return found


def stage_of(prompt: str) -> str:
    """The stage whose template made a prompt. A server is told no stage, so it needs this."""
    openings = _stages_by_opening().items()
    return next((stage for opening, stage in openings if prompt.startswith(opening)), "answer")


def ideal_reader(prompt: str, stage: str | None = None) -> str:
    """The reply to one prompt of a stage."""
    stage = stage or stage_of(prompt)
    if stage not in _STAGES:
        raise TomTasksError(
            f"The ideal reader does not know the stage {stage!r}. It knows: {', '.join(_STAGES)}. "
            "Pass a function of your own as the model."
        )
    return _STAGES[stage](prompt)
