"""`tom-tasks run`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tom_tasks.cli.flags import BenchmarkOptions, Prices, pairs, prices_from, split_names
from tom_tasks.cli.report import report
from tom_tasks.core.errors import TomTasksError
from tom_tasks.harnesses.presets import PRESETS

if TYPE_CHECKING:
    from tom_tasks.runner.plan import Plan


def run(
    context: typer.Context,
    model: Annotated[
        list[str] | None,
        typer.Option(
            "--model", "--models", help="An Inspect model name. Repeat it, or use commas."
        ),
    ] = None,
    benchmarks: Annotated[
        list[str] | None, typer.Option(help="Names with commas between. Default: tomi.")
    ] = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(help="NAME or NAME:option=value, with commas. Default: the papers' six."),
    ] = None,
    seeds: Annotated[int | None, typer.Option(help="How many. Default: 1.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="The run's folder. Default: runs/latest.")
    ] = None,
    preset: Annotated[
        str | None, typer.Option(help=f"A paper's grid: {', '.join(PRESETS)}.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(help="A TOML, YAML or JSON file of these settings.")
    ] = None,
    benchmark_options: BenchmarkOptions = None,
    method_options: Annotated[
        list[str] | None, typer.Option("-S", metavar="NAME=VALUE", help="A method option.")
    ] = None,
    model_args: Annotated[
        list[str] | None, typer.Option("-M", metavar="NAME=VALUE", help="A model argument.")
    ] = None,
    base_url: Annotated[
        str | None,
        typer.Option("--base-url", "--model-base-url", help="The model server's address."),
    ] = None,
    perception_model: Annotated[
        str | None, typer.Option(help="Another model for the perception stages.")
    ] = None,
    temperature: Annotated[float | None, typer.Option(help="Default: 0.")] = None,
    top_p: float | None = None,
    max_tokens: Annotated[
        int | None, typer.Option(help="One limit in place of every stage's own.")
    ] = None,
    reasoning_effort: Annotated[
        str | None, typer.Option(help="Such as low, or low,high for a run at each.")
    ] = None,
    reasoning_tokens: Annotated[
        str | None, typer.Option(help="A budget for thinking, or several with commas.")
    ] = None,
    max_connections: Annotated[
        int | None, typer.Option(help="Calls in flight, over all workers.")
    ] = None,
    timeout: Annotated[
        int | None, typer.Option(help="Seconds before a call is tried again.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(help="Only the first items of each benchmark.")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Processes to spread stories over.")] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the workers on this Ray cluster.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count calls and tokens; call no model.")
    ] = False,
    price: Prices = None,
    max_cost: Annotated[
        float | None, typer.Option(help="The most that the run's folder may ever cost.")
    ] = None,
    batch: Annotated[
        bool | None, typer.Option(help="Use the provider's batch API: half the price, but slow.")
    ] = None,
    thinking_tokens: Annotated[
        int | None, typer.Option(help="For --dry-run: how much a reasoning model thinks in a call.")
    ] = None,
) -> None:
    """Run a grid of models, benchmarks and methods. Run again, it continues."""
    from tom_tasks.runner.plan import Plan

    flags = {name: value for name, value in locals().items() if name in Plan.model_fields}
    flags |= {
        "models": split_names(model),
        "benchmarks": split_names(benchmarks),
        "methods": split_names(methods),
        "benchmark_options": pairs(benchmark_options),
        "method_options": pairs(method_options),
        "model_args": pairs(model_args, typed=True),
    }
    flags["prices"] = prices_from(price, Plan.assemble(preset, config, flags).called)
    plan = Plan.assemble(preset, config, flags)
    if dry_run:
        from tom_tasks.cli.dry_run import dry_run as estimate
        from tom_tasks.reports.terminal import print_tables

        print_tables(estimate(plan))
        return
    from tom_tasks.runner.launch import launch
    from tom_tasks.runner.money import CapReached

    try:
        totals = launch(plan)
    except CapReached as reached:
        raise TomTasksError(
            f"Stopped, because the next call could pass the cap. {reached}\nEvery reply is kept. "
            f"To continue, with a higher cap:\n  {_with_higher_cap(context, plan)}"
        ) from None
    report([Path(plan.out).expanduser()])
    print(f"\n{totals}" if totals else "")
    print(f"For plots, single items and LaTeX: tom-tasks report {plan.out} --out {plan.out}/report")


def _with_higher_cap(context: typer.Context, plan: "Plan") -> str:
    """The command as it was given, with twice the cap and without any secret."""
    from tom_tasks.harnesses.secrets import masked
    from tom_tasks.runner.money import account_in

    account = account_in(str(Path(plan.out).expanduser()))
    cap = 2 * (account.totals.cap or 0) if account else 0
    words = ["tom-tasks", "run"]
    for option in context.command.params:
        given = context.params[option.name or ""]
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is None or value is False or option.name == "max_cost":
                continue
            name, _, rest = str(value).partition("=")
            is_argument = option.name == "model_args"
            shown = f"{name}={masked(rest, name)}" if is_argument else masked(str(value))
            words += [option.opts[0]] if value is True else [option.opts[0], shown]
    return shlex.join([*words, "--max-cost", f"{cap or 1:g}"])
