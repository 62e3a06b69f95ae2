"""Reads an Inspect log of one of our tasks as a run."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from inspect_ai.event import ModelEvent, SpanBeginEvent
from inspect_ai.log import EvalLog, EvalSample, read_eval_log, read_eval_log_samples

from tom_tasks.core.calls import Reply
from tom_tasks.core.problem import Item, digest
from tom_tasks.harnesses.inspect import sample
from tom_tasks.harnesses.inspect.outputs import reply_of
from tom_tasks.results import identity
from tom_tasks.results.grading import row_of
from tom_tasks.results.record import (
    BenchmarkRecord,
    MethodRecord,
    ModelRecord,
    as_sent,
    check_format,
)
from tom_tasks.results.run import Key, Run, Turn
from tom_tasks.scorers.rows import Row


def read_run(path: Path) -> Run | None:
    """The run in a log. None if it is not ours, or has no finished sample."""
    try:
        header = read_eval_log(path, header_only=True)
        stored = (header.eval.metadata or {}).get("tom_tasks")
        if stored is None:
            return None
        check_format(stored, path)
        log = read_eval_log(path, exclude_fields={"events", "messages", "attachments"})
    except (BadZipFile, ValueError, KeyError, EOFError) as error:
        logging.getLogger(__name__).warning(
            "Passing over %s, which is cut off or damaged: %s", path, error
        )
        return None
    samples = log.samples or []
    rows = [_row(each) for each in samples]
    scored = [each for each, row in zip(samples, rows, strict=True) if row]
    if not scored:
        return None
    record = sample.SampleRecord.of(scored[0].metadata)
    # Each sample knows only what became of its own calls.
    unsent = [name for each in scored for name in _settings(each).get("not_sent", ())]
    name, arguments = log.eval.model.partition("/")[2], log.eval.model_args
    weights, server = record.weights, record.server
    if stored["format"] == 1:
        weights = identity.weights_fingerprint(name, arguments, with_files=False)
        server = identity.server_fingerprint(log.eval.model_base_url)
    model = ModelRecord(
        name=identity.public_name(log.eval.model),
        revision=str(arguments["revision"]) if arguments.get("revision") else None,
        settings=as_sent(record.settings, unsent),
        weights=weights,
        server=server,
    )
    run = Run(
        "inspect",
        model,
        BenchmarkRecord(**stored["benchmark"]),
        method_of(log, record.method),
        log.eval.created,
        # Not the stamp's version, because `inspect score` gives new rows and keeps the stamp.
        reader=max(row.reader for row in rows if row),
        hints=identity.hints(name, arguments),
        package=stored.get("package", ""),
    )
    run.turn_readers.append(partial(_read_turns, path))
    for each, stored_row in zip(samples, rows, strict=True):
        item = run.items[str(each.id)] = Item.from_json(each.metadata["item"])
        row, seed = stored_row, record.seed(each.epoch)
        if row is None and each.error and log.status == "success":
            row = row_of(item, None, (False, None), seed=seed, fault="error", reader=run.reader)
        if row:
            run.rows[row.id, row.seed] = row
            run.replies[row.id, row.seed] = Reply(
                each.output.completion, row.fault, model=each.output.model
            )
    return run


def is_finished(log: EvalLog) -> bool:
    """Whether an eval ran to its end and lost nothing. Its header is enough."""
    results = log.results
    if log.status != "success" or results is None:
        return log.status == "success"
    is_whole = results.completed_samples == results.total_samples
    return is_whole and not any("lost_rate" in score.metrics for score in results.scores)


def _settings(each: EvalSample) -> dict[str, Any]:
    return dict(each.metadata.get("tom_tasks", {}).get("settings", {}))


def _stage_calls(each: EvalSample, story_id: str) -> Iterator[tuple[str, Turn]]:
    """The calls that a sample made itself, in order, each with the key that a shared one has."""
    # After a retry, a span's last call is the one that counted.
    calls = {event.span_id: event for event in each.events if isinstance(event, ModelEvent)}
    for event in each.events:
        if isinstance(event, SpanBeginEvent) and event.type == "stage" and event.id in calls:
            call = calls[event.id]
            prompt = call.input[-1].text
            key, colon, _ = event.id.partition(":")
            turn = Turn(event.name, prompt, reply_of(call.output).text)
            yield key if colon else digest(story_id, prompt), turn


def _read_turns(path: Path) -> dict[Key, list[Turn]]:
    """Every stage's prompt and reply. A shared call is logged under only one of its samples."""
    by_key: dict[tuple[int, str], Turn] = {}
    scored: list[tuple[Row, int, list[tuple[str, Turn]]]] = []
    for each in read_eval_log_samples(path, all_samples_required=False, resolve_attachments=True):
        made = list(_stage_calls(each, Item.from_json(each.metadata["item"]).problem.story_id))
        by_key |= {(each.epoch, key): turn for key, turn in made}
        if row := _row(each):
            scored.append((row, each.epoch, made))
    turns: dict[Key, list[Turn]] = {}
    for row, epoch, made in scored:
        calls = row.trace.calls if row.trace else ()
        shared = {call.shared for call in calls}
        own = (turn for key, turn in made if key not in shared)
        found = (by_key.get((epoch, c.shared)) if c.shared else next(own, None) for c in calls)
        turns[row.id, row.seed] = [
            turn or Turn(call.stage, None, None) for turn, call in zip(found, calls, strict=True)
        ]
    return turns


def _row(each: EvalSample) -> Row | None:
    stored = [(score.metadata or {}).get("row") for score in (each.scores or {}).values()]
    return next((Row.from_json(row) for row in reversed(stored) if row), None)


def method_of(log: EvalLog, ours: MethodRecord | None) -> MethodRecord:
    """Our method's own record, or a version 0 record for any other chain of solvers."""
    steps = [step.solver for step in log.plan.steps if not step.solver.endswith("seed_sample")]
    if ours and len(steps) == 1:
        return ours
    return MethodRecord(name="+".join(step.removeprefix("tom_tasks/") for step in steps), version=0)
