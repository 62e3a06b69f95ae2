"""Has lm-eval's in-process vLLM backend enforce JSON schemas, as a vLLM server does.

lm-eval hands generation settings to vLLM as they are, but also hashes them as JSON for its cache.
So a schema travels as a dict, and becomes vLLM's own type at the last step.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def as_setting(schema: str) -> dict[str, Any]:
    """The generation setting that carries a schema."""
    return {"structured_outputs": {"json": schema}}


@contextmanager
def enforcing(lm: Any) -> Iterator[None]:
    """Make `lm` understand that setting."""
    from vllm.sampling_params import StructuredOutputsParams

    generate = lm._model_generate

    def converting(*args: Any, sampling_params: list[Any], **kwargs: Any) -> Any:
        for params in sampling_params:
            if isinstance(params.structured_outputs, dict):
                params.structured_outputs = StructuredOutputsParams(**params.structured_outputs)
        return generate(*args, sampling_params=sampling_params, **kwargs)

    lm._model_generate = converting
    try:
        yield
    finally:
        lm._model_generate = generate
