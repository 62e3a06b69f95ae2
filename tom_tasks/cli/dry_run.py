"""The table of `tom-tasks run --dry-run`."""

from dataclasses import astuple

from tom_tasks.core.method import Method
from tom_tasks.reports.table import Cell, Table
from tom_tasks.results.record import BenchmarkRecord, MethodRecord
from tom_tasks.runner.estimate import Estimate, estimate
from tom_tasks.runner.plan import Plan


def dry_run(plan: Plan) -> Table:
    """A line for each cell and a total, over all the plan's seeds and models."""
    times = plan.seeds * max(len(plan.models), 1)
    priced = plan.input_price is not None or plan.output_price is not None
    lines: list[tuple[tuple[str, str], list[Estimate]]] = []
    for cell in plan.cells():
        benchmark, method = (
            BenchmarkRecord.of(cell.benchmark, cell.data),
            MethodRecord.of(cell.method),
        )
        ends = [estimate(cell, plan.limit)]
        inner = type(cell.method.wrapped or cell.method)
        if inner.dry_run_most is not Method.dry_run_most:
            ends.append(estimate(cell, plan.limit, at_most=True))
        lines.append(((benchmark.label, method.label), ends))
    rows: list[list[Cell]] = []
    for names, cells in [*((n, [e]) for n, e in lines), (("total", ""), [e for _, e in lines])]:
        low, high = (_totals([ends[end] for ends in cells], times, plan) for end in (0, -1))
        rows.append([*names, *map(_range, low, high)][: 5 + priced])
    return Table(
        "Dry run",
        [
            "benchmark",
            "method",
            "calls",
            "input tokens",
            "output tokens",
            *(["cost"] if priced else []),
        ],
        rows,
        f"For {plan.seeds} seed(s) and {times // plan.seeds} model(s). Tokens are estimates, and "
        "leave out a reasoning model's thinking. A range is for calls that depend on replies.",
    )


def _totals(estimates: list[Estimate], times: int, plan: Plan) -> tuple[int, int, int, float]:
    calls, read, written = (
        times * sum(column) for column in zip(*map(astuple, estimates), strict=True)
    )
    cost = (read * (plan.input_price or 0) + written * (plan.output_price or 0)) / 1e6
    return calls, read, written, cost


def _range(*ends: float) -> Cell:
    low, high = min(ends), max(ends)
    if isinstance(low, int):
        return low if low == high else f"{low:,} to {high:,}"
    return " to ".join(dict.fromkeys(f"{end:.2f}" for end in (low, high)))
