"""Prints the headline scores and our warnings after Inspect's own results.

The hook is registered when one of our tasks is first built, so that other evals never meet it.
"""

import gc
import sys
from dataclasses import dataclass, field
from functools import cache

from inspect_ai.hooks import Hooks, RunEnd, hooks
from inspect_ai.log import EvalLog
from inspect_ai.util import display_type

from tom_tasks.core.calls import Reply
from tom_tasks.core.problem import Item
from tom_tasks.harnesses.inspect import internals
from tom_tasks.harnesses.inspect.logs import is_finished, method_of
from tom_tasks.harnesses.inspect.sample import SampleRecord
from tom_tasks.harnesses.kept import Kept
from tom_tasks.results.concerns import closing_note
from tom_tasks.results.identity import public_name
from tom_tasks.results.record import BenchmarkRecord, MethodRecord, ModelRecord
from tom_tasks.results.run import Run


@dataclass
class _Seen:
    """What an eval's samples know and its log's header does not."""

    method: MethodRecord | None = None
    settings: dict[str, object] = field(default_factory=dict)
    served_as: set[str] = field(default_factory=set)
    items: dict[str, Item] = field(default_factory=dict)
    """Kept only for a method with routes, whose control needs them."""


_evals: dict[str, _Seen] = {}
_kept: dict[str, list[Kept]] = {}
_USUAL_THRESHOLD, _BUSY_THRESHOLD = gc.get_threshold()[0], 100_000
"""At the usual one, hundreds of open samples have the collector take a fifth of a run's time."""


def finish_later(kept: Kept) -> None:
    """Have the running eval's replies forgotten once its command has finished."""
    register()
    gc.set_threshold(_USUAL_THRESHOLD and _BUSY_THRESHOLD)
    _kept.setdefault(internals.eval_id(), []).append(kept)


def see(record: SampleRecord, item: Item, reply: Reply) -> None:
    """Take note of a scored sample."""
    seen = _evals.setdefault(internals.eval_id(), _Seen())
    seen.method = record.method or seen.method
    seen.settings |= record.settings
    seen.served_as.add(reply.model)
    if record.trace and record.trace.answered_by:
        seen.items[item.id] = item


def _note(log: EvalLog) -> str | None:
    seen, results = _evals.pop(log.eval.eval_id, None), log.results
    stored = (log.eval.metadata or {}).get("tom_tasks")
    if not (seen and stored and results and results.scores):
        return None
    run = Run(
        "inspect",
        ModelRecord(name=public_name(log.eval.model), settings=seen.settings),
        BenchmarkRecord(**stored["benchmark"]),
        method_of(log, seen.method),
        log.eval.created,
        items=seen.items,
        served_as=frozenset(seen.served_as),
        logged_metrics={name: each.value for name, each in results.scores[0].metrics.items()},
        logged_items=results.completed_samples // (log.eval.config.epochs or 1),
    )
    return closing_note(run)


class _ClosingNote(Hooks):
    async def on_run_end(self, data: RunEnd) -> None:
        if _kept:
            gc.set_threshold(_USUAL_THRESHOLD)
        used = [kept for log in data.logs for kept in _kept.pop(log.eval.eval_id, ())]
        for kept in used if all(map(is_finished, data.logs)) else ():
            kept.finish()
        for note in filter(None, map(_note, data.logs)):
            if display_type() != "none":
                # Inspect's full-screen display keeps standard error back until after its results.
                print(f"\n{note}", file=sys.stderr)


@cache
def register() -> None:
    """Have every later eval of one of our tasks end with its note."""
    hooks("closing_note", "Headline scores and warnings of tom-tasks")(_ClosingNote)
