"""Turn a recipe's inputs and settings into the arguments of its stage.

A stage is a plain function. The annotation of each parameter says how to read its input:

- `pd.DataFrame`: the Parquet files of the input, concatenated.
- A class with `load`, such as `Store`: the result of calling `load` with the input's paths.
- A `Sequence` of such a class: one object for each path.
- `Path`: the path itself.
- Anything else: the content of the input as JSON.

A setting is converted to the annotated type. If a setting has the same name as an input, it holds
keyword arguments for reading that input, such as the `filters` that select a table's rows.
"""

import json
from collections.abc import Callable, Sequence
from inspect import Parameter, signature
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from featpop.errors import InputError, did_you_mean
from featpop.workflow.recipes import ORDER_ONLY, Recipe


def stage_arguments(stage: Callable[..., Any], recipe: Recipe) -> dict[str, Any]:
    """Read the stage's inputs and convert its settings. An unknown or missing one is an error."""
    inputs = {name: paths for name, paths in recipe.inputs.items() if name != ORDER_ONLY}
    _check_names(stage, recipe, inputs)
    annotations = get_type_hints(stage)
    arguments = {
        name: _converted(annotations[name], value)
        for name, value in recipe.settings.items()
        if name not in inputs
    }
    for name, paths in inputs.items():
        # An input without files is an empty sequence, or else leaves the parameter at its default.
        if paths or get_origin(annotations[name]) is Sequence:
            arguments[name] = _read(annotations[name], paths, recipe.settings.get(name, {}))
    return arguments


def _check_names(stage: Callable[..., Any], recipe: Recipe, inputs: dict[str, list[str]]) -> None:
    parameters = signature(stage).parameters
    for kind, names in (("input", inputs), ("setting", recipe.settings)):
        for name in names:
            if name not in parameters:
                hint = did_you_mean(name, parameters) if parameters else "it takes none."
                raise InputError(f"{recipe.stage} has no {kind} {name!r}; {hint}")
    for name in recipe.outputs:
        if name in recipe.settings or name in inputs:
            raise InputError(
                f"The rule of {recipe.stage} gives the name {name!r} both to an output and to an"
                " input or setting. Rename one of them."
            )
    supplied = {*recipe.settings, *recipe.outputs, *inputs}
    for name, parameter in parameters.items():
        if parameter.default is Parameter.empty and name not in supplied:
            raise InputError(f"{recipe.stage} needs {name!r}, but its rule does not give it.")


def _without_none(annotation: Any) -> Any:
    """Return `T` for the annotation `T | None`, and any other annotation unchanged."""
    if not isinstance(annotation, UnionType):
        return annotation
    return next(option for option in get_args(annotation) if option is not NoneType)


def _converted(annotation: Any, value: Any) -> Any:
    """Build the annotated class from a JSON value."""
    annotation = _without_none(annotation)
    if value is None or not isinstance(annotation, type) or isinstance(value, annotation):
        return value
    build: Any = annotation
    if isinstance(value, dict):
        return build(**value)
    return build(*value) if issubclass(annotation, tuple) else build(value)


def _read(annotation: Any, paths: list[str], options: dict[str, Any]) -> Any:
    annotation = _without_none(annotation)
    if get_origin(annotation) is Sequence:
        return [_read(get_args(annotation)[0], [path], options) for path in paths]
    if getattr(annotation, "__name__", "") == "DataFrame":
        from featpop.tidy import read_all  # Not every job needs pandas.

        return read_all(map(Path, paths), **options)
    if annotation is Path:
        return Path(*paths, **options)
    if hasattr(annotation, "load"):
        return annotation.load(*map(Path, paths), **options)
    return json.loads(Path(*paths).read_bytes(), **options)
