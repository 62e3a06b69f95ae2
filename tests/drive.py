"""Ways to run the product as its users do."""

import json
from pathlib import Path
from unittest.mock import patch

from typer.testing import CliRunner

from tom_tasks import TomTasksError, load_results, registry
from tom_tasks.cli.app import app

ROOT = Path(__file__).parent.parent
BENCHMARKS = list(registry.benchmarks())
METHODS = [name for name, cls in registry.methods().items() if not cls.is_oracle]
WRITING = [name for name in METHODS if not registry.methods()[name].ranks_options]
"""The methods that run on a chat server."""
STAGED = registry.with_lean_form()
LEAN = [f"{name}_lean" for name in STAGED]
MODEL = "openai-api/local/reader"


def inspect_log(server, benchmark, method, options=None, method_options=None, **settings):
    from inspect_ai import eval as inspect_eval
    from inspect_ai.solver import SolverSpec

    spec = (
        SolverSpec(method, method_options or {}, method_options or {})
        if isinstance(method, str)
        else method
    )
    settings = {"model": MODEL, "model_base_url": server.url, "log_dir": "logs"} | settings
    options = {"data": "sample"} if options is None else options
    [log] = inspect_eval(
        f"tom_tasks/{benchmark}",
        task_args=options,
        solver=spec,
        display="log",  # "none" still lays out the table of metrics, which takes a second.
        log_realtime=False,
        **settings,
    )
    return log


def metrics_of(log):
    assert log.status == "success", log.error.message
    return {name: metric.value for name, metric in log.results.scores[0].metrics.items()}


def lm_eval_results(server, task, metadata=None, model_args=None, output=None, **settings):
    from lm_eval import simple_evaluate
    from lm_eval.loggers import EvaluationTracker
    from lm_eval.tasks import TaskManager

    from tom_tasks.harnesses.lm_eval.task import TomTask

    arguments = {
        "model": "reader",
        "base_url": f"{server.url}/chat/completions",
        "num_concurrent": 8,
    }
    arguments |= model_args or {}
    # Indexing lm-eval's own thousands of tasks takes seconds; test_install.py has the index.
    manager = TaskManager(
        include_defaults=False,
        metadata=arguments | ({"data": "sample"} if metadata is None else metadata),
    )
    tracker = EvaluationTracker(output_path=output) if output else None
    # lm-eval describes the machine with `pip list`, which takes ten times as long as the run.
    with patch("torch.utils.collect_env.get_pretty_env_info", str):
        results = simple_evaluate(
            **{"model": "local-chat-completions", "model_args": arguments} | settings,
            tasks=[{"task": task, "class": TomTask}],
            task_manager=manager,
            evaluation_tracker=tracker,
            torch_random_seed=None,
        )
    if tracker:
        samples = results.pop("samples", None)
        tracker.save_results_aggregated(results=results, samples=samples)
        if samples:
            tracker.save_results_samples(task_name=task, samples=samples[task])
    return results


def lm_metrics(results):
    [found] = results["results"].values()
    return {
        k.removesuffix(",none"): v for k, v in found.items() if k.endswith(",none") and v != "N/A"
    }


def scores_in(harness, server, benchmark, method, options=None, seeds=1):
    """The metrics of one cell, through either harness."""
    options = {"data": "sample"} if options is None else options
    if harness == "inspect":
        return metrics_of(inspect_log(server, benchmark, method, options, epochs=seeds))
    return lm_metrics(lm_eval_results(server, f"{benchmark}_{method}", options | {"seeds": seeds}))


def load_runs(paths):
    return load_results(paths).runs


def cli(*arguments):
    """What `tom-tasks` prints. Its errors are raised, with what it printed before them."""
    result = CliRunner().invoke(app, [str(argument) for argument in arguments])
    if isinstance(result.exception, TomTasksError):
        raise TomTasksError(f"{result.stderr}{result.exception}")
    if result.exception:
        raise AssertionError(result.output) from result.exception
    return result.stdout


def write_lines(path, records):
    Path(path).write_text(
        "".join(json.dumps(record) + "\n" for record in records), encoding="utf-8"
    )
    return str(path)
