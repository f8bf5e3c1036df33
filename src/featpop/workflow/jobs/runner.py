"""Run one stage as a job: read its inputs, call it, write what it returns, and leave a record.

The modules `arguments` and `outputs` beside this one describe what a stage takes and returns.
"""

import os
import resource
import shutil
import sys
from collections.abc import Collection
from contextlib import suppress
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name

from featpop.errors import InputError, exit_process
from featpop.garbage import collect_garbage_less_often
from featpop.workflow import cleanup
from featpop.workflow.jobs.arguments import stage_arguments
from featpop.workflow.jobs.outputs import values_by_path, write_value
from featpop.workflow.recipes import Recipe
from featpop.workflow.records import Record, content_hash, makers, read_records, result_name

ERROR_LOG = "logs/errors.txt"
"""Where jobs append their one-line errors, so that the run can end with the cause of a failure."""


def main() -> None:
    """Run the recipe that the command line names, and print the job's CPU time and peak memory."""
    collect_garbage_less_often()
    recipe = Recipe.read(sys.argv[1])
    if recipe.reason:
        print(f"This job reruns because {recipe.reason}.", flush=True)
    try:
        run(recipe)
    except (InputError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError):
            message = f"while making {recipe.output_paths[0]}: {message}"
        with suppress(OSError), Path(recipe.results, ERROR_LOG).open("a", encoding="utf-8") as log:
            print(message, file=log)
        exit_process(message)
    peak_memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_mb = peak_memory >> (20 if sys.platform == "darwin" else 10)
    print(f"cpu_seconds={sum(os.times()[:4]):.2f} peak_mb={peak_mb}")
    exit_process()


def run(recipe: Recipe) -> None:
    """Follow a recipe. Files get their names last, so a crash leaves none that looks finished."""
    results = Path(recipe.results)
    user_code = _watch_user_code() if recipe.runs_user_code else {}
    stage = resolve_name(recipe.stage)
    arguments = stage_arguments(stage, recipe)
    written_by_stage = [name for name in recipe.outputs if name in signature(stage).parameters]
    returned_by_stage = [name for name in recipe.outputs if name not in written_by_stage]
    arguments |= {name: _unfinished(Path(recipe.outputs[name][0])) for name in written_by_stage}

    paths = set(map(Path, recipe.output_paths))
    try:
        _remove_unfinished(paths)
        values = values_by_path(recipe, returned_by_stage, stage(**arguments))
        paths |= values.keys()
        for path, value in values.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_value(value, _unfinished(path))
        if recipe.tracked:
            _record(recipe, paths, user_code)
        for path in paths:
            if path.is_dir() and not result_name(results, path):
                shutil.rmtree(path)
            _unfinished(path).replace(path)
    finally:
        _remove_unfinished(paths)
    if recipe.spared_files is not None:
        cleanup.remove_unused_results(results, recipe.output_paths, spared=recipe.spared_files)


def _record(recipe: Recipe, paths: Collection[Path], user_code: dict[str, str]) -> None:
    """Replace the job's earlier record and result files, and keep any user's file in their way."""
    results = Path(recipe.results)
    names = {path: name for path in sorted(paths) if (name := result_name(results, path))}
    # An earlier release may have made the same results with a job that had another first output.
    has_results = names or recipe.optional_files
    earlier = makers(read_records(results), recipe.output_paths) if has_results else []
    for name in names.values():
        cleanup.keep_users_file(results, name, earlier)
    for record in earlier:
        cleanup.set_aside(results, record)
        cleanup.forget(results, record)
    files = {name: str(content_hash(_unfinished(path))) for path, name in names.items()}
    record = Record(recipe.output_paths, recipe.input_paths, recipe.dependencies, files, user_code)
    record.write(results)


def _watch_user_code() -> dict[str, str]:
    """Return a dict that gains the digest of each Python file of the user's as it is first run.

    Reading the imports of the user's module would miss those that it finds through `sys.path`.
    """
    from featpop.workflow.fingerprint import is_user_file, source_digest

    digests: dict[str, str] = {}

    def note_file(event: str, arguments: tuple[object, ...]) -> None:
        if event == "exec" and is_user_file(path := Path(getattr(arguments[0], "co_filename", ""))):
            # A relative path still holds after the whole working directory has been moved.
            name = os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
            digests.setdefault(name, source_digest(path))

    sys.addaudithook(note_file)
    return digests


def _unfinished(path: Path) -> Path:
    """Return the temporary name under which an output is written."""
    return path.with_name(f".partial-{path.name}")


def _remove_unfinished(paths: Collection[Path]) -> None:
    for path in map(_unfinished, paths):
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
