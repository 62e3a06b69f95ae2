"""What `tom-tasks run` is to do: a preset, under a config file, under the command line."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from tom_tasks import registry
from tom_tasks.core.episode import given_problem
from tom_tasks.core.errors import TomTasksError, unknown
from tom_tasks.core.options import Options, Several
from tom_tasks.core.prices import Price, price_of
from tom_tasks.core.prompts import read_settings_file
from tom_tasks.core.settings import CallOptions
from tom_tasks.harnesses.grid import Cell, GridSettings
from tom_tasks.harnesses.presets import PRESETS

_TABLES = ("benchmark_options", "method_options", "model_args", "prices")


class Plan(GridSettings):
    """A grid of runs. The fields are the keys of a config file."""

    benchmarks: Several[str] = ("tomi",)
    methods: Several[str] = ("vanilla", "cot", "simtom", "timetom", "perceptom", "ssetom")
    benchmark_options: dict[str, Any] = {}
    method_options: dict[str, Any] = {}
    ray: str | None = None
    prices: dict[str, Price] = {}
    max_cost: float | None = Field(None, ge=0, allow_inf_nan=False)
    thinking_tokens: int | None = Field(None, ge=0)

    @staticmethod
    def assemble(preset: str | None, config: Path | None, flags: Mapping[str, Any]) -> "Plan":
        """The plan that the three layers make together."""
        from_file = read_settings_file(config) if config else {}
        preset = preset or str(from_file.pop("preset", "")) or None
        from_file.pop("preset", None)
        if preset is not None and preset not in PRESETS:
            raise unknown("preset", preset, PRESETS)
        values: dict[str, Any] = {}
        for layer in (PRESETS.get(preset or "", {}), from_file, flags):
            for key, value in layer.items():
                if key in _TABLES and value:
                    if not isinstance(value, dict):
                        raise TomTasksError(
                            f"In {config}, {key} must map names to values, such as "
                            '{split = "mini"}.'
                        )
                    values[key] = values.get(key, {}) | _dotted(value, key)
                elif value not in (None, [], {}):
                    values[key] = value
        return Plan.parse(values, "run")

    @property
    def call_options(self) -> CallOptions:
        """Those of -T that concern calls and not data."""
        return CallOptions.parse(CallOptions.own(self.benchmark_options), "run")

    @property
    def called(self) -> list[str]:
        """Every model that the plan calls."""
        return [*self.models, *filter(None, [self.perception_model])]

    @property
    def on_a_cluster(self) -> bool:
        """Ray would start a cluster for "local", whose API server asks cloud metadata addresses."""
        return self.ray not in (None, "", "local")

    def price_for(self, model: str) -> Price | None:
        """A model's price, if it was given one."""
        return price_of(model, self.prices)

    def cells(self) -> list[Cell]:
        """The grid, with every option and data file checked before any call is made."""
        own = {k: v for k, v in self.benchmark_options.items() if k not in CallOptions.model_fields}
        benchmarks = {name: registry.benchmark_class(name) for name in self.benchmarks}
        methods = {m: registry.method_class(registry.split_method(m)[0]) for m in self.methods}
        built = [
            registry.get_method(n, **o)
            for n, o in _share_out(
                self.method_options, methods, "-S", registry.method_names()
            ).items()
        ]
        chosen = [
            registry.get_benchmark(n, **o).canonical()
            for n, o in _share_out(own, benchmarks, "-T", list(registry.benchmarks())).items()
        ]
        distinct = {repr(method): method for method in built}.values()
        loaded = [(benchmark, benchmark.load()) for benchmark in chosen]
        cells = [Cell(benchmark, data, method) for benchmark, data in loaded for method in distinct]
        for cell in cells:
            given_problem(cell.method, cell.data.items[0], 1)
            for item in cell.data.items:
                cell.method.check(item.problem)
        if not cells:
            raise TomTasksError("The grid is empty. Give at least one benchmark and one method.")
        return cells


def _dotted(options: Mapping[str, Any], key: str) -> dict[str, Any]:
    """A config file may nest `fantom.context` as a table."""
    owners = {*registry.benchmarks(), *registry.method_names()} if key.endswith("_options") else ()
    flat = {
        str(name): value
        for name, value in options.items()
        if name not in owners or not isinstance(value, dict)
    }
    nested = {name: value for name, value in options.items() if name not in flat}
    return flat | {
        f"{owner}.{name}": v for owner, table in nested.items() for name, v in table.items()
    }


def _share_out(
    options: Mapping[str, Any],
    owners: Mapping[str, type[Options]],
    flag: str,
    every_owner: Sequence[str],
) -> dict[str, dict[str, Any]]:
    """Give a plain option to all that take it, and OWNER.option to that owner alone."""
    shares = {name: cls.own(options) for name, cls in owners.items()}
    for key, value in options.items():
        owner, dot, name = key.rpartition(".")
        if dot and owner not in every_owner:
            raise unknown(f"name in {flag} {key}:", owner, every_owner)
        if not dot and not any(key in share for share in shares.values()):
            raise unknown(
                f"{flag} option", key, {f for cls in owners.values() for f in cls.model_fields}
            )
        for given, share in shares.items():
            share |= {name: value} if dot and given.partition(":")[0] == owner else {}
    return shares
