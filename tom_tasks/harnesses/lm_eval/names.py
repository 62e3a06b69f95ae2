"""The names of our tasks and groups in lm-eval."""

from typing import Any

from tom_tasks import registry
from tom_tasks.harnesses.presets import PRESETS


def pairs() -> dict[str, tuple[str, str]]:
    """The benchmark and method of each task name."""
    methods = registry.method_names()
    tasks = {f"{b}_{m}": (b, m) for b in registry.benchmarks() for m in methods}
    return tasks | {"tom_suite": ("tom_suite", "vanilla")}


def groups() -> list[dict[str, Any]]:
    """A group for each paper, with the grid of its preset."""
    return [
        {"group": f"{paper}_paper", "task": _tasks(PRESETS[paper])}
        for paper in ("timetom", "ssetom")
    ]


def _tasks(preset: dict[str, Any]) -> list[dict[str, Any]]:
    seeds = {"seeds": preset["seeds"]} if "seeds" in preset else {}
    own = preset.get("benchmark_options", {})
    return [
        {"task": f"{benchmark}_{method}", "metadata": seeds | own.get(benchmark, {})}
        for benchmark in preset["benchmarks"]
        for method in preset["methods"]
    ]
