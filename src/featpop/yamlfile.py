"""Read YAML files, as people type them, into a Pydantic model."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from featpop.errors import InputError

_NULL = ("", "~", "null", "Null", "NULL")
_QUOTE_IT = '. Quote the value, as in "no", so that YAML reads it as text'
M = TypeVar("M", bound=BaseModel)


class _Loader(yaml.BaseLoader):
    """Leaves scalars as text for the models to convert: in YAML 1.1, `no` is False and 9:1 is 541.

    PyYAML alone would also let a repeated key replace the first without a word.
    """

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for at, (key, _) in enumerate(node.value):
            if key.value in keys[:at]:
                raise yaml.MarkedYAMLError(
                    None, None, f"{key.value!r} is set twice", key.start_mark
                )
        empty = {
            key.value for key, v in node.value if not getattr(v, "style", 1) and v.value in _NULL
        }
        found = super().construct_mapping(node, deep)
        return found.pop("<<", {}) | {k: None if k in empty else v for k, v in found.items()}


def read_yaml(model: type[M], paths: Sequence[str | Path], overrides: Mapping[str, Any] = {}) -> M:
    """Each file goes over the one before it, key by key, and the overrides over all."""
    given: dict[str, Any] = {}
    for layer in (*map(read_mapping, paths), overrides):
        given = _merged(given, layer)
    return validated(model, given, f"{paths[-1]}: ")


def validated(model: type[M], given: Mapping[str, Any], place: str) -> M:
    """An error is one line: the place, and then each key with its problem."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        problems = (
            (
                ".".join(str(step) for step in problem["loc"] if isinstance(step, str)),
                problem["msg"] + (_QUOTE_IT if _was_parsed(problem) else ""),
            )
            for problem in error.errors()
        )
        text = "; ".join(f"{key}: {why}" if key else why for key, why in problems)
        raise InputError(place + text.replace("Value error, ", "")) from None


def _was_parsed(problem: Mapping[str, Any]) -> bool:
    """Return whether a value that should be text has arrived as a truth value, null or date."""
    return problem["type"] == "string_type" and isinstance(problem["input"], bool | date | None)


def read_mapping(path: str | Path) -> dict[str, Any]:
    try:
        content = yaml.load(Path(path).read_bytes(), _Loader)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise InputError(f"{path}, line {line}: not valid YAML: {error.problem}.") from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not text in UTF-8 or UTF-16; save it as UTF-8.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} has no keys; its lines should look like `name: value`.")
    return content


def _merged(base: Any, over: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(over, Mapping)):
        return over
    return base | {key: _merged(base.get(key), value) for key, value in over.items()}
