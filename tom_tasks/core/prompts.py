"""Prompt templates: a method's own, and a user's replacements for them."""

import json
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from string import Formatter

import yaml

from tom_tasks.core.errors import TomTasksError, unknown
from tom_tasks.core.files import read_text
from tom_tasks.core.problem import Kind, digest

_DIALOGUE = "_dialogue"
_OPTIONAL = {"rules", "perceiving", "stays", "reading", "instruction"}
_OPTIONAL |= {"chain", "viewpoint", "first_question", "units", "mentions", "turns", "count"}
"""Fields that a replacement may leave out. Without the others the model would not see the task."""


def read_settings_file(path: Path) -> dict[str, object]:
    """A TOML, JSON or YAML file with a mapping at its top."""
    text = read_text(path)
    suffix = path.suffix.lower()
    try:
        if suffix == ".toml":
            found = tomllib.loads(text)
        else:
            found = json.loads(text) if suffix == ".json" else yaml.safe_load(text)
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise TomTasksError(f"{path} cannot be read: {error}") from None
    if not isinstance(found, dict):
        raise TomTasksError(f"{path} must map names to values, as .toml, .json or .yaml.")
    return found


def _fields(template: str) -> set[str]:
    found = [part[1:] for part in Formatter().parse(template) if part[1] is not None]
    return {
        f"{name}{'!' + how if how else ''}{':' + spec if spec else ''}" for name, spec, how in found
    }


class Prompts:
    """Templates by name. `NAME_dialogue`, where there is one, stands for NAME in dialogues."""

    def __init__(
        self,
        defaults: Mapping[str, str],
        file: str | None = None,
        *,
        spare_fields: Iterable[tuple[str, str]] = (),
    ) -> None:
        self.defaults, self._spare_fields = dict(defaults), tuple(spare_fields)
        given = read_settings_file(Path(file).expanduser()) if file else {}
        self.replaced = {name: self._checked(name, text, file) for name, text in given.items()}

    @property
    def fingerprint(self) -> str | None:
        """Names the wording in results. None for the method's own."""
        names = {name + suffix for name in self.replaced for suffix in ("", _DIALOGUE)}
        same = all(self.replaced.get(name) == self.defaults.get(name) for name in names)
        return None if same else digest(sorted(self.replaced.items()))

    def is_own_in_dialogue(self, name: str) -> bool:
        """Whether a dialogue gets the method's own template."""
        return self.text(name, "dialogue") == self.defaults.get(name + _DIALOGUE)

    def text(self, name: str, kind: Kind) -> str:
        """The template that is used for this kind of story."""
        names = (name + _DIALOGUE, name) if kind == "dialogue" else (name,)
        for source in (self.replaced, self.defaults):
            for key in names:
                if key in source:
                    return source[key]
        raise TomTasksError(f"There is no template {name!r}. Add its file to `prompt_files`.")

    def render(self, name: str, kind: Kind, **values: object) -> str:
        """Fill in a template. Values are inserted as they are, braces included."""
        return self.text(name, kind).format_map(values).strip()

    def _checked(self, name: str, template: object, file: str | None) -> str:
        default = self.defaults.get(name) or self.defaults.get(str(name).removesuffix(_DIALOGUE))
        if default is None:
            raise unknown(f"template in {file}:", name, self.defaults)
        where = f"Template {name!r} in {file}"
        if not isinstance(template, str):
            raise TomTasksError(f"{where} must be text.")
        braces = "Write {{ and }} for a literal brace."
        try:
            used = _fields(template)
        except ValueError as error:
            raise TomTasksError(f"{where} is malformed: {error}. {braces}") from None
        spare = {field for owner, field in self._spare_fields if name in (owner, owner + _DIALOGUE)}
        offered = _fields(default) | spare
        if extra := used - offered:
            raise TomTasksError(
                f"{where} uses {{{min(extra)}}}, which this stage does not have. "
                f"Its fields are: {', '.join(sorted(offered))}. {braces}"
            )
        if lacking := offered - _OPTIONAL - spare - used:
            raise TomTasksError(f"{where} lacks {{{min(lacking)}}}. Add it.")
        return template
