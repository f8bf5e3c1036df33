"""Say in words why a finished job has to run again."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from featpop.workflow.fingerprint import source_digest
from featpop.workflow.recipes import Recipe
from featpop.workflow.records import Record


def rerun_reason(recipe: Recipe, record: Record) -> str | None:
    """Return the first reason why the record does not satisfy the recipe, or None if it does."""
    return next(_reasons(recipe, record), None)


def _reasons(recipe: Recipe, record: Record) -> Iterator[str]:
    before, now = record.dependencies, recipe.dependencies
    for name, old, new in _differences(before["settings"], now["settings"]):
        yield f"the setting {name} changed from {_shown(old)} to {_shown(new)}"
    for path, _, _ in _differences(before["watch"], now["watch"]):
        yield f"the file {path} changed"
    for library, old, new in _differences(before["code"], now["code"]):
        if library == "source":
            yield "the source code that it runs changed"
        else:
            yield f"the version of {library} changed from {_shown(old)} to {_shown(new)}"
    for path, digest in record.user_code.items():
        if source_digest(Path(path)) != digest:
            yield f"the file {path} changed"
    if before["stage"] != now["stage"]:
        yield f"it now calls {recipe.stage}"
    if record.inputs != recipe.input_paths:
        yield "its list of inputs changed"
    if record.outputs != recipe.output_paths:
        yield "its list of outputs changed"
    for name in record.files:
        if not Path(recipe.results, name).exists():
            yield f"its result {name} is missing"


def _differences(before: Any, now: Any, name: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Yield the dotted name, old value and new value of each leaf in which two JSON values differ.

    The order of a mapping's keys counts, since it decides the order of a table's rows.

    >>> list(_differences({"a": {"b": 1, "c": 2}}, {"a": {"b": 1, "c": 3}}))
    [('a.c', 2, 3)]
    """
    if json.dumps(before) == json.dumps(now):
        return
    if not (isinstance(before, dict) and isinstance(now, dict)):
        yield name, before, now
        return
    prefix = f"{name}." if name else ""
    changes = [
        change
        for key in now | before
        for change in _differences(before.get(key), now.get(key), f"{prefix}{key}")
    ]
    yield from changes or [(name, list(before), list(now))]


def _shown(value: Any) -> str:
    return textwrap.shorten(json.dumps(value, ensure_ascii=False), 100, placeholder=" ...")
