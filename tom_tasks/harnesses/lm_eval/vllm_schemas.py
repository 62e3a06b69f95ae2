"""Has lm-eval's in-process vLLM backend enforce JSON schemas, as a vLLM server does.

lm-eval hands generation settings to vLLM as they are, but also hashes them as JSON for its cache.
So a schema travels as a dict, and becomes vLLM's own type at the last step.
"""

from contextlib import AbstractContextManager
from typing import Any

from tom_tasks.harnesses.lm_eval.internals import editing_sampling_params


def as_setting(schema: str) -> dict[str, Any]:
    """The generation setting that carries a schema."""
    return {"structured_outputs": {"json": schema}}


def enforcing(lm: Any) -> AbstractContextManager[None]:
    """Make `lm` understand that setting."""
    from vllm.sampling_params import StructuredOutputsParams

    def convert(params: Any) -> None:
        if isinstance(params.structured_outputs, dict):
            params.structured_outputs = StructuredOutputsParams(**params.structured_outputs)

    return editing_sampling_params(lm, convert)
