"""ParaphrasedToMi (Sclar et al. 2023): ToMi's stories in many wordings."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from tom_tasks.benchmarks.slices import doubt
from tom_tasks.benchmarks.sources import Source, github
from tom_tasks.core.errors import TomTasksError
from tom_tasks.core.files import decode
from tom_tasks.core.problem import Item, Problem, digest

_COMMIT = ("skywalker023/thought-tracing", "966eb2712714aa29b4d5d2395e39af94a2be90d7")
SOURCES = [
    Source(f"paraphrased_tomi/{name}", github(*_COMMIT, f"data/paraphrased_tomi/{name}"), sha256)
    for name, sha256 in (
        ("test.txt", "2c741e940736af097393245348cc1362102ec488450b63cf2c8190ac5a263c6c"),
        ("test.trace", "ba6a7d93c035f975e06cf7a3ec1b9f37d3d3008ddaf3af42b86ffb05c09c3595"),
    )
]
_NOUN = re.compile(r"\b(?:the|an?) ([\w-]+)", re.IGNORECASE)
_THING = re.compile(r"the (\S+?)(?: really| at the beginning)?\?")


def _questions(text: str) -> Iterator[tuple[list[str], str, str]]:
    story: list[str] = []
    for line in filter(str.strip, text.splitlines()):
        numbered, *answer = line.split("\t")
        if answer:
            yield story, numbered.partition(" ")[2], answer[0]
        story = [] if answer else [*story, line]


def _containers(story: list[str], thing: str) -> list[str]:
    """The object's places in order. The line after each names the container again."""
    nouns = [set(_NOUN.findall(line)) for line in story]
    return [
        noun
        for line, following in pairwise(nouns)
        if thing in line
        for noun in sorted(line & following - {thing})
    ]


def _assumes_open_containers(trace: list[str], kind: str) -> bool:
    """Whether the label has someone learn of the move by coming back after it."""
    steps = [step for step in trace if step.startswith(("agent_0_moves", "agent_1_"))]
    missed = steps[:3] == ["agent_1_exits", "agent_0_moves_obj", "agent_1_reenters_loc"]
    return missed and kind.endswith("no_tom") and not kind.startswith("first_order_0")


def read(files: Mapping[str, bytes], types: str) -> Iterator[Item]:
    """The items of the text and its trace. `types` is the pattern of a question's type."""
    (path, text), (trace_path, traces) = files.items()
    questions, lines = list(_questions(decode(text, path))), decode(traces, trace_path).split()
    if len(questions) != len(lines):
        raise TomTasksError(f"{path} has {len(questions)} questions, and its trace {len(lines)}.")
    for index, ((story, question, answer), line) in enumerate(zip(questions, lines, strict=True)):
        *trace, kind, _ = ["", *line.split(",")]
        thing = _THING.search(question)
        places = _containers(story, thing[1]) if thing else []
        if len(set(places)) != 2 or answer not in places or not re.match(types, kind):
            raise TomTasksError(
                f"{path}, question {index + 1} is not in the format of ParaphrasedToMi. For "
                "stories of your own, use the benchmark `custom`."
            )
        problem = Problem("\n".join(story), question, "choice", tuple(sorted(set(places))))
        labels = {"type": kind} | doubt(_assumes_open_containers(trace, kind))
        # The questions on one story each have a wording of it to themselves.
        plot = digest(trace, thing and thing[1], places)
        yield Item(str(index), problem, answer, labels, cluster=plot, reality=places[-1])
