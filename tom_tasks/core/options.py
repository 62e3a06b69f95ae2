"""Options, checked the same way whether they come from -T, -S, --metadata or Python."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from tom_tasks.core.errors import TomTasksError, explain, unknown

T = TypeVar("T")


def _as_list(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int) else value


Several = Annotated[tuple[T, ...], BeforeValidator(_as_list)]
"""A list, a single value, or values separated by commas."""

FileName = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, PurePath) else v)]


class Options(BaseModel):
    """A frozen set of options in which a misspelt name is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def parse(cls, values: Mapping[str, Any], owner: str) -> Self:
        """Check `values`; `owner` names whose options they are in the error."""
        for key in values:
            if key not in cls.model_fields:
                raise unknown(f"{owner} option", key, cls.model_fields)
        try:
            return cls(**values)
        except ValidationError as error:
            fault = error.errors()[0]
            given = f" (got {fault['input']!r})" if fault["loc"] else ""
            raise TomTasksError(f"Bad {owner} option: {explain(error)}{given}.") from None

    @classmethod
    def own(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `values` that this class takes."""
        return {key: value for key, value in values.items() if key in cls.model_fields}

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults, as JSON values."""
        return self.model_dump(mode="json", exclude_defaults=True)
