"""Run one stage as a job: read its inputs, call it, and write what it returns.

A stage is a plain function. Its annotations say how to read each argument:

- `pd.DataFrame`: the Parquet files of the input of that name, joined.
- A class with `load`, such as `Store`: that input, loaded. A sequence of them: each file.
- `Path`: an input, a setting or an output of that name. The stage writes such an output itself.
- Anything else: the setting of that name, as that type.

It returns the other outputs: one value, a tuple in their order, or a dict by name. In a dict,
`files` may hold further results as bytes, by their paths within the results folder.
"""

import gc
import json
import os
import resource
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from featpop.errors import InputError, leave


def main() -> None:
    """The arguments are a recipe's file, and then each output as name=path."""
    gc.set_threshold(100_000)  # by default, collecting takes a good part of importing a learner
    recipe = json.loads(Path(sys.argv[1]).read_bytes())
    outputs: dict[str, list[Path]] = {}
    for name, _, path in (argument.partition("=") for argument in sys.argv[2:]):
        outputs.setdefault(name, []).append(Path(path))
    try:
        run(recipe, outputs)
    except (InputError, OSError) as error:
        making = f"while making {next(iter(outputs.values()))[0]}: " * isinstance(error, OSError)
        with suppress(OSError), open(recipe["errors"], "a", encoding="utf-8") as errors:
            print(f"{making}{error}", file=errors)
        leave(f"{making}{error}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (
        20 if sys.platform == "darwin" else 10
    )
    print(f"cpu_seconds={sum(os.times()[:4]):.2f} peak_mb={peak}")
    leave()


def run(recipe: dict[str, Any], outputs: dict[str, list[Path]]) -> None:
    """An output gets its name only at the end, so that a crash leaves none that looks finished."""
    stage = resolve_name(recipe["stage"])
    types = get_type_hints(stage)
    partial = {
        path: path.with_name(f".partial-{path.name}") for own in outputs.values() for path in own
    }
    arguments = {
        name: _typed(types[name], v) for name, v in recipe["settings"].items() if name in types
    }
    for name, paths in recipe["inputs"].items():
        if name in types and paths:  # any other input only has to exist
            arguments[name] = _loaded(types[name], paths, recipe["filters"].get(name, []))
    arguments |= {name: partial[paths[0]] for name, paths in outputs.items() if name in types}
    returned = [name for name in outputs if name not in types]
    try:
        for path in partial.values():
            _remove(path)
        found = stage(**arguments)
        if not isinstance(found, dict) or not found.keys() >= set(returned):
            found = dict(
                zip(returned, found if isinstance(found, tuple) else [found], strict=False)
            )
        for name in returned:
            values = found[name] if type(found[name]) is list else [found[name]]
            for path, value in zip(outputs[name], values, strict=True):
                _save(value, partial[path])
        files = {Path(recipe["results"], name): v for name, v in found.get("files", {}).items()}
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.setdefault(path, path.with_name(f".partial-{path.name}")).write_bytes(content)
        for path, unfinished in partial.items():
            _remove(path)
            unfinished.replace(path)
    finally:
        for path in partial.values():
            _remove(path)
    Path(recipe["record"]).parent.mkdir(parents=True, exist_ok=True)
    record = {"digest": recipe["digest"], "files": list(map(str, files))}
    Path(recipe["record"]).write_text(json.dumps(record), "utf-8")


def _unless_none(kind: Any) -> Any:
    options = [option for option in get_args(kind) if option is not NoneType]
    return options[0] if isinstance(kind, UnionType) else kind


def _typed(kind: Any, value: Any) -> Any:
    kind = _unless_none(kind)
    if value is None or not isinstance(kind, type) or isinstance(value, kind):
        return value
    build: Any = kind
    if isinstance(value, dict):
        return build(**value)
    return build(*value) if issubclass(kind, tuple) else build(value)


def _loaded(kind: Any, paths: list[str], filters: list[Any]) -> Any:
    kind = _unless_none(kind)
    if get_origin(kind) is Sequence:
        return [_loaded(get_args(kind)[0], [path], filters) for path in paths]
    if getattr(kind, "__name__", "") == "DataFrame":
        from featpop.report.tidy import read_all

        return read_all(map(Path, paths), *map(tuple, filters))
    if kind is Path:
        return Path(*paths)
    if not hasattr(kind, "load"):
        return json.loads(Path(*paths).read_bytes())
    return kind.load(*map(Path, paths))


def _save(value: Any, path: Path) -> None:
    if hasattr(value, "to_parquet"):
        value.to_parquet(path, index=None if value.index.name else False)
    elif hasattr(value, "save"):
        value.save(path)
    elif isinstance(value, str | bytes):
        path.write_bytes(value if isinstance(value, bytes) else value.encode())
    else:
        path.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", "utf-8")


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
