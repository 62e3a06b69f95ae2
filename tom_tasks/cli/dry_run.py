"""The tables of `tom-tasks run --dry-run`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tom_tasks.core.method import Method
from tom_tasks.core.prices import BATCH_SHARE
from tom_tasks.core.room import REASONING_ROOM, Room
from tom_tasks.harnesses import grid
from tom_tasks.reports.lines import heading
from tom_tasks.reports.table import Cell, Figure, Table
from tom_tasks.results.identity import public_name
from tom_tasks.results.power import DISAGREEMENT, detectable
from tom_tasks.results.record import BenchmarkRecord, MethodRecord
from tom_tasks.results.run import is_mock
from tom_tasks.runner.estimate import Estimate, by_role
from tom_tasks.runner.plan import Plan

_THINKING_SHARE = 8
"""A reasoning model is taken to think for one part in so many of its room."""
_FIGURES = ("calls", "input tokens", "output tokens", "cost")


class _Bill(NamedTuple):
    """What one model does for one cell, at the low end of the estimate and at the high end."""

    cell: tuple[str, str]
    model: str
    ends: list[tuple[int, int, int, float]]


def dry_run(plan: Plan) -> list[Table]:
    """What the plan would take, by cell and by model, and what its questions can detect."""
    cells = plan.cells()
    bills = [bill for cell in cells for bill in _bills(plan, cell)]
    unpriced = [name for name in plan.called or [""] if not plan.price_for(name)]
    shown = len(_FIGURES) - bool(unpriced)
    rows: list[list[Cell]] = [
        [*cell, *_sums([bill for bill in bills if bill.cell == cell])[:shown]]
        for cell in dict.fromkeys(bill.cell for bill in bills)
    ]
    by_cell = Table(
        "Dry run",
        ["benchmark", "method", *_FIGURES[:shown]],
        [*rows, ["total", "", *_sums(bills)[:shown]]],
        f"For {plan.seeds} seed(s) and {len(plan.models) or 1} model(s). Tokens are estimates. A "
        "range is for calls that depend on replies, and for a model that may or may not think."
        + _what_fits(plan, cells, bills),
    )
    tables = (by_cell, _by_model(plan, bills), _detectable(cells, plan.limit))
    return [table for table in tables if table.rows]


def _thinking(plan: Plan, model: str, decoding: Mapping[str, Any]) -> tuple[int, int]:
    """The least and the most tokens that are allowed for thinking in each of a model's calls."""
    options, effort, given = plan.call_options, decoding["reasoning_effort"], plan.thinking_tokens
    if options.thinking is False or effort == "none" or is_mock(model):
        return 0, 0
    if budget := decoding["reasoning_tokens"]:
        return min(given or budget // _THINKING_SHARE, budget), min(given or budget, budget)
    room = Room(model, options, effort=effort, reasons=bool(options.thinking))
    if given is not None:
        return (given if room.tokens or len(plan.called) <= 1 else 0), given
    # No list of names can say that a model does not think.
    most = room.tokens or (REASONING_ROOM if model and not room.is_given else 0)
    return room.tokens // _THINKING_SHARE, most // _THINKING_SHARE


def _thoughts(plan: Plan, model: str, end: int) -> list[int]:
    """One end of that, for each of the plan's efforts and budgets."""
    return [_thinking(plan, model, decoding)[end] for decoding in plan.decodings]


def _what_fits(plan: Plan, cells: Sequence[grid.Cell], bills: Sequence[_Bill]) -> str:
    """What to do about an estimate that is over the cap."""
    cap, cost = plan.max_cost, sum(bill.ends[-1][-1] for bill in bills)
    if cap is None or cost <= cap:
        return ""
    limit = max(len(cell.data.items[: plan.limit]) for cell in cells)
    while limit and cost > cap:
        limit = int(limit * cap / cost)
        smaller = plan.model_copy(update={"limit": limit})
        cost = sum(bill.ends[-1][-1] for cell in cells for bill in _bills(smaller, cell))
    fit = f"--limit {limit} would fit, at about {cost:.2f}" if limit else "Not one item would fit"
    return f" This could pass the cap of {cap:g}, and the run would then stop. {fit}."


def _bills(plan: Plan, cell: grid.Cell) -> list[_Bill]:
    names = BenchmarkRecord.of(cell.benchmark, cell.data).label, MethodRecord.of(cell.method).label
    varies = type(cell.method.wrapped or cell.method).dry_run_most is not Method.dry_run_most
    ends = [by_role(cell, plan.limit, at_most=most) for most in (False, True)[: 1 + varies]]

    def figures(model: str, one_seed: Estimate, end: int) -> tuple[int, int, int, float]:
        runs, thinking = plan.seeds * len(plan.decodings), _thoughts(plan, model, end)
        calls, read = runs * one_seed.calls, runs * one_seed.input_tokens
        written = runs * one_seed.output_tokens + plan.seeds * one_seed.calls * sum(thinking)
        price, share = plan.price_for(model), BATCH_SHARE if plan.batch else 1
        cost = price.of(read, written) * (share if model in plan.models else 1) if price else 0.0
        return calls, read, written, cost

    return [
        _Bill(names, caller, [figures(caller, ends[-end][perceives], end) for end in (0, 1)])
        for model in plan.models or [""]
        for perceives, caller in ((False, model), (True, plan.perception_model or model))
    ]


def _sums(bills: Sequence[_Bill]) -> list[Cell]:
    low, high = (map(sum, zip(*(b.ends[end] for b in bills), strict=True)) for end in (0, -1))
    return list(map(_range, low, high))


def _range(*ends: float) -> Cell:
    low, high = min(ends), max(ends)
    if isinstance(low, int):
        return low if low == high else f"{low:,} to {high:,}"
    return " to ".join(dict.fromkeys(f"{end:.2f}" for end in (low, high)))


def _by_model(plan: Plan, bills: Sequence[_Bill]) -> Table:
    rows: list[list[Cell]] = []
    for model in dict.fromkeys(plan.called):
        *counts, cost = _sums([bill for bill in bills if bill.model == model])
        priced = cost if plan.price_for(model) else "no price"
        thinking = _range(*_thoughts(plan, model, 0), *_thoughts(plan, model, 1))
        rows.append([public_name(model), *counts, thinking, priced])
    return Table(
        "By model",
        ["name", *_FIGURES[:-1], "thinking per call", "cost"],
        rows,
        "Output includes the thinking, which is a guess: set it with --thinking-tokens."
        + " Batches cost half." * plan.batch,
    )


def _detectable(cells: Sequence[grid.Cell], limit: int | None) -> Table:
    rows: list[list[Cell]] = []
    for name, cell in {BenchmarkRecord.of(c.benchmark, c.data).label: c for c in cells}.items():
        items = cell.data.items[:limit]
        metric, gap = detectable(cell.benchmark, items)
        rows.append([name, heading(metric), len(items), Figure(gap) if gap else "too few"])
    return Table(
        "Smallest difference that these questions can detect",
        ["benchmark", "score", "questions", "points"],
        rows,
        "A true difference of this size is found 4 times in 5, at the 5% level, if two runs "
        f"disagree on {DISAGREEMENT:.0%} of the questions. Runs that disagree more need more.",
    )
