"""Reads lm-eval's output for our tasks as runs."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from tom_tasks.core.calls import Reply
from tom_tasks.core.problem import Item
from tom_tasks.core.record import (
    BenchmarkRecord,
    MethodRecord,
    ModelRecord,
    check_format,
    stamped_reader,
)
from tom_tasks.core.run import Run
from tom_tasks.scorers.rows import Row
from tom_tasks.text.files import parse_json


def read_runs(path: Path) -> Iterator[Run]:
    """The runs in a results file, with the samples that lie beside it."""
    results = parse_json(path.read_text(encoding="utf-8"), str(path))
    for task, config in results.get("configs", {}).items():
        stored = (config.get("metadata") or {}).get("tom_tasks")
        if stored is None:
            continue
        check_format(stored, path)
        created = datetime.fromtimestamp(results.get("date", 0), UTC).isoformat()
        run = Run(
            "lm-eval",
            ModelRecord(**stored["model"]),
            BenchmarkRecord(**stored["benchmark"]),
            MethodRecord(**stored["method"]),
            created,
            reader=stamped_reader(stored),
        )
        logged = {
            name.removesuffix(",none"): x
            for name, x in results["results"][task].items()
            if name.endswith(",none")
        }
        run.logged_metrics = {name: x for name, x in logged.items() if isinstance(x, int | float)}
        samples = path.with_name(f"samples_{task}_{path.stem.rpartition('_')[2]}.jsonl")
        if samples.is_file():
            _add_samples(run, samples)
        yield run


def _add_samples(run: Run, path: Path) -> None:
    with path.open(encoding="utf-8") as lines:
        for number, line in enumerate(lines, 1):
            sample = parse_json(line, f"{path}, line {number}")
            item = Item.from_json(json.loads(sample["doc"]["item"]))
            run.items[item.id] = item
            for stored in json.loads(sample["tom_tasks"]):
                row = Row.from_json(stored["row"])
                run.rows[row.id, row.seed], run.replies[row.id, row.seed] = (
                    row,
                    Reply(**stored["reply"]),
                )
