"""Read YAML files, as people type them, into a Pydantic model."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from featpop.errors import InputError

_NULL_SPELLINGS = ("", "~", "null", "Null", "NULL")
_QUOTING_HINT = '. Quote the value, as in "no", so that YAML reads it as text'
FAST_LOADER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
"""PyYAML's loader in C, where it has one. It is much faster, but its errors are less clear."""
ModelT = TypeVar("ModelT", bound=BaseModel)


class _TextConstructor(yaml.constructor.BaseConstructor):
    """Builds YAML's values with all scalars as text, for the Pydantic models to convert.

    YAML 1.1 would read the label `no` as False, and the ratio 9:1 as 541.
    """

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Build a dict in which a null value is None and the merge key `<<` is expanded."""
        _refuse_repeated_keys(node)
        null_keys = {key.value for key, value in node.value if _is_null(value)}
        mapping = super().construct_mapping(node, deep)
        inherited = mapping.pop("<<", {})
        return inherited | {
            key: None if key in null_keys else value for key, value in mapping.items()
        }


def _refuse_repeated_keys(node: yaml.MappingNode) -> None:
    """Raise an error at a repeated key, which PyYAML would silently let replace the first."""
    earlier_keys = []
    for key, _ in node.value:
        if key.value in earlier_keys:
            raise yaml.MarkedYAMLError(
                problem=f"{key.value!r} is set twice", problem_mark=key.start_mark
            )
        earlier_keys.append(key.value)


def _is_null(node: yaml.Node) -> bool:
    """Return whether a node is an unquoted scalar that is empty or spells null."""
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value in _NULL_SPELLINGS


def read_yaml(
    model: type[ModelT], paths: Sequence[str | Path], overrides: Mapping[str, Any] = {}
) -> ModelT:
    """Merge YAML files key by key, and validate the result as an instance of `model`.

    A later file takes precedence over an earlier one, and `overrides` over all files. An error in
    the values is reported under the path of the last file.
    """
    values: dict[str, Any] = {}
    for path in paths:
        values = _merge(values, read_mapping(path))
    return validated(model, _merge(values, overrides), f"{paths[-1]}: ")


def validated(model: type[ModelT], values: Mapping[str, Any], place: str) -> ModelT:
    """Return the values as an instance of `model`, or raise an `InputError` of one line.

    That line starts with the text `place`, and then gives each faulty key with its problem.
    """
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = "; ".join(_describe_problem(problem) for problem in error.errors())
        raise InputError(place + problems.replace("Value error, ", "")) from None


def _describe_problem(problem: Mapping[str, Any]) -> str:
    """Return one of Pydantic's errors as `dotted.key: message`, without positions in lists."""
    key = ".".join(str(step) for step in problem["loc"] if isinstance(step, str))
    message = problem["msg"]
    if _needs_quotes(problem):
        message += _QUOTING_HINT
    return f"{key}: {message}" if key else message


def _needs_quotes(problem: Mapping[str, Any]) -> bool:
    """Return whether a value that should be text has arrived as a truth value, null or date."""
    return problem["type"] == "string_type" and isinstance(problem["input"], bool | date | None)


def read_mapping(path: str | Path) -> dict[str, Any]:
    """Read a YAML file of keys and values. Scalars stay text, but a key's null value is None."""
    is_built_in = Path(path).is_relative_to(Path(__file__).parent)
    try:
        root = yaml.compose(
            Path(path).read_bytes(), FAST_LOADER if is_built_in else yaml.BaseLoader
        )
        content = root and _TextConstructor().construct_document(root)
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


def _merge(base: Any, override: Any) -> Any:
    """Merge two nested mappings key by key. If either is not a mapping, return `override`."""
    if not (isinstance(base, dict) and isinstance(override, Mapping)):
        return override
    return base | {key: _merge(base.get(key), value) for key, value in override.items()}
