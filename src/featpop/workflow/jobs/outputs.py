"""Match what a stage returns with the outputs of its rule, and write each of them.

A stage writes an output itself if it has a `Path` parameter of that name. It returns the others:
as one value, as a tuple in their order, or as a dict by name. The value for the output `files` is a
dict that maps paths within the results folder to bytes. It must hold every declared file, and may
hold the recipe's optional files and files in the working folders.
"""

import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from featpop.errors import InputError, quoted_list
from featpop.workflow.recipes import OPTIONAL_ARCHIVE, Recipe
from featpop.workflow.records import result_name

FILES = "files"


def values_by_path(recipe: Recipe, names: Sequence[str], returned: Any) -> dict[Path, Any]:
    """Return the value to write at each path, given what the stage returned for these outputs."""
    expected = [name for name in names if name != OPTIONAL_ARCHIVE]
    if OPTIONAL_ARCHIVE in names and FILES not in expected:
        expected.append(FILES)
    values: dict[Path, Any] = {}
    for name, value in _by_name(recipe.stage, expected, returned).items():
        if name == FILES:
            values |= _files(recipe, value)
            continue
        paths, items = recipe.outputs[name], value if type(value) is list else [value]
        if len(items) != len(paths):
            raise InputError(
                f"{recipe.stage} returned {len(items)} values for the {len(paths)} files of the"
                f" output {name!r}."
            )
        values |= dict(zip(map(Path, paths), items, strict=True))
    return values


def _by_name(stage: str, expected: Sequence[str], returned: Any) -> Mapping[str, Any]:
    # With a single output, a dict is the value of that output unless it has the output's name.
    if isinstance(returned, dict) and (len(expected) != 1 or expected[0] in returned):
        if returned.keys() != set(expected):
            raise InputError(
                f"{stage} returned {quoted_list(returned)}, but its rule has the outputs"
                f" {quoted_list(expected)}."
            )
        return returned
    if isinstance(returned, tuple):
        values = list(returned)
    else:
        values = [] if returned is None else [returned]
    if len(values) != len(expected):
        raise InputError(
            f"{stage} returned {len(values)} values, but its rule has {len(expected)} outputs for"
            f" them: {quoted_list(expected)}."
        )
    return dict(zip(expected, values, strict=True))


def _files(recipe: Recipe, contents: Mapping[str, bytes]) -> dict[Path, bytes]:
    """Check the returned files against the recipe, and add the archive of the optional ones."""
    results = Path(recipe.results)
    files = {results / name: content for name, content in contents.items()}
    declared = set(map(Path, recipe.outputs.get(FILES, [])))
    optional = set(map(Path, recipe.optional_files))
    if missing := declared - files.keys():
        raise InputError(f"{recipe.stage} did not return {quoted_list(sorted(missing))}.")
    undeclared = [path for path in files.keys() - declared - optional if result_name(results, path)]
    if undeclared:
        raise InputError(
            f"{recipe.stage} returned {quoted_list(sorted(undeclared))}, which its rule does not"
            " list."
        )
    for archive_path in recipe.outputs.get(OPTIONAL_ARCHIVE, []):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for name in (name for name in contents if results / name in optional):
                archive.writestr(zipfile.ZipInfo(name), contents[name])
        files[Path(archive_path)] = buffer.getvalue()
    return files


def write_value(value: Any, path: Path) -> None:
    """Write a table as Parquet, an object by its `save`, text or bytes as such, or else JSON."""
    if hasattr(value, "to_parquet"):
        value.to_parquet(path, index=None if value.index.name else False)
    elif hasattr(value, "save"):
        value.save(path)
    elif isinstance(value, str | bytes):
        path.write_bytes(value if isinstance(value, bytes) else value.encode())
    else:
        path.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", "utf-8")
