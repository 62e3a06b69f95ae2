"""How calls are made, and what a server's refusal of one means."""

import re
from typing import Literal

from pydantic import Field

from tom_tasks.core.calls import Fault
from tom_tasks.core.errors import TomTasksError
from tom_tasks.core.options import Options, Several

DEFAULT_TEMPERATURE = 0.0
REASONING_ROOM = 8192
_REASONING_MODEL = re.compile(
    r"\b(?:o[134]|r1|qwq)\b|gpt-(?:[5-9](?!\d)|oss)|qwen3(?!.*instruct)|gemini-(?:2\.5|[3-9])"
    r"|thinking|reason|magistral",
    re.IGNORECASE,
)


class CallOptions(Options):
    """Options that every benchmark takes beside its own."""

    omit: Several[Literal["temperature", "seed", "schema", "stop"]] = Field(
        (), description="Settings to leave out of calls, for servers that reject them"
    )
    reasoning_room: int | None = Field(
        None, ge=0, description="Tokens added to every budget for a model's thinking"
    )

    def room(self, model: str, *, reasons: bool = False) -> int:
        """The tokens to add to each stage's budget for this model."""
        if self.reasoning_room is not None:
            return self.reasoning_room
        return REASONING_ROOM if reasons or _REASONING_MODEL.search(model) else 0


_OVERFLOW = re.compile(
    r"context[_ ](?:length|window|size)|maximum model length|(?:prompt|input) is too long", re.I
)
_FILTER = re.compile(r"content[_ ](?:filter|policy|management)|ResponsibleAIPolicy", re.I)
_SETTINGS = {
    "temperature": r"temperature",
    "seed": r"\bseed\b",
    "schema": r"response_format|json_schema|structured output|guided",
    "stop": r"\bstop\b",
}


def fault_of(status: int, message: str) -> Fault | None:
    """The fault that an HTTP error stands for, when it concerns this prompt alone."""
    if status not in (400, 413, 422):
        return None
    if _OVERFLOW.search(message):
        return "context_overflow"
    return "content_filter" if _FILTER.search(message) else None


def refusal(status: int, message: str, model: str) -> TomTasksError:
    """The error for a call that no retry will mend, with what to change."""
    rejected = [name for name, pattern in _SETTINGS.items() if re.search(pattern, message, re.I)]
    if status in (401, 403):
        fix = "Check the API key."
    elif status == 404:
        fix = "Check the model's name and the server's address."
    elif rejected:
        names = ",".join(rejected)
        fix = f'Leave it out: -T omit={names}, or --metadata \'{{"omit": "{names}"}}\' in lm-eval.'
    elif re.search(r"system|roles must alternate", message, re.I):
        fix = "Run without a system message: tom-tasks sends none of its own."
    else:
        fix = "Change the setting that it names."
    said = " ".join(message.split())[:400]
    return TomTasksError(f"The server refused a call to {model} (HTTP {status}): {said}\n{fix}")
