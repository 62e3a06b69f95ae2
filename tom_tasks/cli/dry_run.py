"""The table of `tom-tasks run --dry-run`."""

from tom_tasks.reports.table import Cell, Table
from tom_tasks.results.record import BenchmarkRecord, MethodRecord
from tom_tasks.runner.estimate import estimate
from tom_tasks.runner.plan import Plan


def dry_run(plan: Plan) -> Table:
    """A line for each cell and a total, over all the plan's seeds and models."""
    times = plan.seeds * max(len(plan.models), 1)
    priced = plan.input_price is not None or plan.output_price is not None
    lines = []
    for cell in plan.cells():
        one = estimate(cell, plan.limit)
        names = (
            BenchmarkRecord.of(cell.benchmark, cell.data).label,
            MethodRecord.of(cell.method).label,
        )
        lines.append((names, [times * n for n in (one.calls, one.input_tokens, one.output_tokens)]))
    lines.append(
        (("total", ""), [sum(column) for column in zip(*(n for _, n in lines), strict=True)])
    )
    rows: list[list[Cell]] = []
    for names, (calls, read, written) in lines:
        cost = (read * (plan.input_price or 0) + written * (plan.output_price or 0)) / 1e6
        rows.append([*names, calls, read, written, *([f"{cost:.2f}"] if priced else [])])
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
        "leave out a reasoning model's thinking.",
    )
