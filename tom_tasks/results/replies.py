"""Scores a file of replies that any runner wrote."""

from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from tom_tasks.benchmarks.base import Benchmark
from tom_tasks.core.calls import Reply
from tom_tasks.core.errors import TomTasksError, explain
from tom_tasks.core.files import json_lines, read_text
from tom_tasks.results.grading import grade
from tom_tasks.scorers.rows import Row


class _Line(BaseModel):
    id: str = Field(coerce_numbers_to_str=True)
    reply: str | None
    seed: int | None = None
    truncated: bool = False


def score_file(
    benchmark: Benchmark, path: Path, seed: int = 1, *, partial: bool = False
) -> list[Row]:
    """A row for each item and seed. An item without a reply is wrong, or left out if `partial`."""
    items = {item.id: item for item in benchmark.load().items}
    replies: dict[tuple[str, int], Reply] = {}
    for number, value in json_lines(read_text(path), path):
        where = f"{path}, line {number}"
        try:
            line = _Line.model_validate(
                {key.strip().lower(): field for key, field in value.items()}
            )
        except ValidationError as error:
            raise TomTasksError(
                f'{where}: {explain(error)}. Write {{"id": …, "reply": …}}.'
            ) from None
        key = (line.id.strip(), seed if line.seed is None else line.seed)
        if key[0] not in items:
            raise TomTasksError(
                f"{where}: {benchmark.name} has no item {line.id!r} under these options. Give the "
                "same -T options as to `tom-tasks items`."
            )
        if key in replies:
            raise TomTasksError(
                f"{where}: a second reply to {line.id!r}. Drop one, or give each its `seed`."
            )
        replies[key] = (
            Reply("", "error")
            if line.reply is None
            else Reply(line.reply, "truncated" if line.truncated else None)
        )
    if not replies:
        raise TomTasksError(f"{path} holds no replies.")
    return [
        grade(benchmark, item, each, replies.get((item.id, each), Reply("", "missing")))
        for each in sorted({each for _, each in replies})
        for item in items.values()
        if not partial or (item.id, each) in replies
    ]
