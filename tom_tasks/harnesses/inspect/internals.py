"""Every use of Inspect's private names. `tests/test_internals.py` pins each."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

from inspect_ai._util.error import PrerequisiteError as PrerequisiteError
from inspect_ai.log._samples import sample_active
from inspect_ai.model import GenerateConfig, Model
from inspect_ai.model._generate_config import active_generate_config, set_active_generate_config
from rich.markup import escape

from tom_tasks.core.errors import TomTasksError


class SetUpError(PrerequisiteError, TomTasksError):
    """Our error in the form that Inspect prints as a message and not as a traceback."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn our errors into `SetUpError`."""
    try:
        yield
    except TomTasksError as error:
        raise SetUpError(escape(str(error))) from None


def users_config(model: Model) -> GenerateConfig:
    """The settings that the user gave the active model, on the command line or in code."""
    return model.config.merge(active_generate_config())


def apply_to_sample(config: GenerateConfig) -> None:
    """Add settings to every later call of this sample, whichever solver makes it."""
    set_active_generate_config(active_generate_config().merge(config))


def for_temperature(model: Model, temperature: float | None) -> Model:
    """The model, or a copy that samples as `temperature` asks.

    hf/ fixes whether to sample when it is made, and raises on sampling at temperature 0.
    """
    wanted = bool(temperature)
    if temperature is None or getattr(model.api, "do_sample", wanted) == wanted:
        return model
    twin = copy(model)
    twin.api = copy(model.api)
    vars(twin.api)["do_sample"] = wanted
    return twin


def stop_sampling(model: Model) -> None:
    """Have an hf/ model decode greedily. Other providers go by the temperature."""
    if hasattr(model.api, "do_sample"):
        model.api.do_sample = False


def eval_id() -> str:
    """Identifies the running eval of one task on one model."""
    active = sample_active()
    return active.eval_id if active else ""


def errors_stop_the_eval() -> bool:
    """False under --no-fail-on-error, when Inspect would drop a failed sample from the metrics."""
    active = sample_active()
    return active.fails_on_error if active else True


def outside_any_package(factory: Callable[..., Any]) -> Callable[..., Any]:
    """Make Inspect register a factory under its bare name, without `tom_tasks/` before it."""
    factory.__module__ = "tom_tasks_bare_names"
    return factory
