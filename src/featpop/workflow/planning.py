"""Give each job of a Snakemake rule its recipe, and decide whether the job is due.

Snakemake remembers a job's settings only in `.snakemake/`, and never notices an edited module or an
upgraded package. Each job therefore takes its recipe as an input file. That file is dated 1970
while the job's record matches it. Otherwise it is dated now, so that Snakemake reruns the job.

Everything here happens in input functions, which Snakemake also calls for an imported module,
whereas it runs `onstart` only for the main Snakefile.
"""

import hashlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from snakemake.io import apply_wildcards
from snakemake.logging import logger

from featpop.io.names import slug
from featpop.workflow import cleanup, forks, internals, machine
from featpop.workflow.fingerprint import fingerprint, is_user_module, source_digest
from featpop.workflow.reasons import rerun_reason
from featpop.workflow.recipes import Recipe
from featpop.workflow.records import Record, read_records, record_path, result_name

RECIPE_FOLDER = Path(".snakemake/featpop/recipes")


class Planner:
    """Writes the recipes of one run, for the rules that call `stage`."""

    def __init__(self, workflow: Any, results: str) -> None:
        self.workflow = workflow
        self.results = Path(results)
        self.stage_modules: set[str] = set()
        self._tracked_outputs: set[str] = set()
        self._announced: set[str] = set()

    def stage(
        self,
        function: str,
        *,
        uses: Sequence[str] | Callable[[Any], Sequence[str]] = (),
        watch: Callable[[Any], Mapping[str, str]] | None = None,
        optional_files: Sequence[str] = (),
        tracked: bool = True,
        raw_files: Sequence[str] | None = None,
    ) -> Callable[[Any], str]:
        """Return the input function that gives a job of this rule its recipe.

        The job calls the function with the rule's inputs and params as keyword arguments.

        Parameters
        ----------
        function : str
            The import path of the stage within `featpop`.
        uses : list of str, or a function of the wildcards
            The modules that the stage imports by name, such as that of a classifier. The job
            reruns when their code or version changes.
        watch : function of the wildcards, optional
            Gives the size and date of each raw file that the job reads, by the file's path.
        optional_files : list of str
            The result files that the stage may or may not write, depending on the data.
        tracked : bool
            If false, the job leaves no record, and no change of code or settings reruns it.
        raw_files : list of str, optional
            Marks the last job of a run, which deletes the results that the run no longer makes.
            It never deletes these files.
        """
        module = f"featpop.{function}".rpartition(".")[0]
        self.stage_modules.add(module)

        def recipe_file(wildcards: Any) -> str:
            rule = internals.rule_with_input(self.workflow, recipe_file)
            used_modules = list(uses(wildcards) if callable(uses) else uses)
            inputs = {name: files for name, files in rule.input.items() if files is not recipe_file}
            recipe = Recipe(
                stage=f"featpop.{function}",
                results=str(self.results),
                inputs=_paths(inputs, wildcards),
                outputs=_paths(dict(rule.output.items()), wildcards),
                settings={name: _setting(value, wildcards) for name, value in rule.params.items()},
                optional_files=list(optional_files),
                uses=used_modules,
                code=fingerprint(module, *used_modules),
                watch=dict(watch(wildcards)) if watch else {},
                runs_user_code=any(map(is_user_module, used_modules)),
                tracked=tracked,
                raw_files=None if raw_files is None else list(raw_files),
            )
            return self._plan(rule.name, recipe)

        return recipe_file

    def set_aside_planned_results(self) -> None:
        """Set aside all result files that this run will replace, before its first job starts.

        Each job does the same for its own dependents, so a run is also correct without this.
        """
        outputs = internals.planned_outputs(self.workflow) & self._tracked_outputs
        if outputs and internals.runs_jobs(self.workflow):
            cleanup.set_aside_dependents(self.results, outputs)

    def _plan(self, rule_name: str, recipe: Recipe) -> str:
        """Write the recipe with the date that its record calls for, and return the file's path."""
        path = self._recipe_path(rule_name, recipe)
        if not internals.plans_jobs(self.workflow):  # This is a job on a cluster.
            return str(path) if path.exists() else _write(recipe, path)
        if internals.runs_jobs(self.workflow):
            self._start_fork_server()
            self._keep_users_files(recipe)
        if recipe.tracked:
            self._tracked_outputs.update(recipe.output_paths)
            record = Record.read(record_path(self.results, recipe.output_paths[0]))
            reason = rerun_reason(recipe, record) if record else None
            if reason or not record:
                recipe = replace(recipe, reason=reason, date=self._now)
                if internals.touches(self.workflow):
                    self._accept_as_current(recipe, record)
                elif reason:
                    self._announce(f"Rule {rule_name} reruns because {reason}.")
        return _write(recipe, path)

    def _recipe_path(self, rule_name: str, recipe: Recipe) -> Path:
        """Return a path that depends on the content, so a dry run cannot alter a waiting job.

        Each recipe has a folder to itself, because Snakemake lists a folder only once and would
        miss files that are added to it later.
        """
        digest = hashlib.sha256(json.dumps(vars(recipe)).encode()).hexdigest()[:16]
        return RECIPE_FOLDER / slug(self.results.name) / digest / f"{rule_name}.recipe.json"

    @cached_property
    def _now(self) -> float:
        """The time by the clock of the file system that holds the results.

        On a cluster this may differ by minutes from the clock of this machine.
        """
        RECIPE_FOLDER.mkdir(parents=True, exist_ok=True)
        # The results folder may not exist yet, or may belong to another user.
        folders = (self.results, self.results.parent, RECIPE_FOLDER)
        folder = next(folder for folder in folders if os.access(folder, os.W_OK))
        with TemporaryFile(dir=folder) as probe:
            return os.fstat(probe.fileno()).st_mtime

    @cached_property
    def _earlier_records(self) -> list[Record]:
        return read_records(self.results)

    def _keep_users_files(self, recipe: Recipe) -> None:
        """Copy each file of the user's that Snakemake would delete before it starts this job."""
        for path in recipe.output_paths:
            name = result_name(self.results, path)
            if name and cleanup.keep_copy(self.results, name, self._earlier_records):
                self._announce(
                    "Some results were edited, or have no record. A rerun may replace them, so"
                    f" there are copies in {self.results / cleanup.KEPT_FOLDER}/.",
                    logger.warning,
                )

    def _accept_as_current(self, recipe: Recipe, record: Record | None) -> None:
        """Record that the job followed this recipe, as the user asserts with `--touch`."""
        files, user_code = (record.files, record.user_code) if record else ({}, {})
        user_code = {path: source_digest(Path(path)) for path in user_code}
        accepted = Record(
            recipe.output_paths, recipe.input_paths, recipe.dependencies, files, user_code
        )
        accepted.write(self.results)

    def _start_fork_server(self) -> None:
        if internals.is_local(self.workflow) and not internals.uses_conda(self.workflow):
            forks.start(machine.python(conda=False), self.results / "logs/fork_server.log")

    def _announce(self, message: str, log: Callable[[str], None] = logger.info) -> None:
        if message not in self._announced:
            self._announced.add(message)
            log(message)


def _paths(files: Mapping[str, Any], wildcards: Any) -> dict[str, list[str]]:
    """Return the paths that a rule's named inputs or outputs stand for in one job."""
    paths = {}
    for name, patterns in files.items():
        if callable(patterns):
            patterns = patterns(wildcards)
        patterns = [patterns] if isinstance(patterns, str) else patterns
        paths[name] = [apply_wildcards(pattern, wildcards) for pattern in patterns]
    return paths


def _setting(value: Any, wildcards: Any) -> Any:
    """Evaluate a rule's param for one job. As in Snakemake, a string may name wildcards."""
    if callable(value):
        return value(wildcards)
    return apply_wildcards(value, wildcards) if isinstance(value, str) else value


def _write(recipe: Recipe, path: Path) -> str:
    """Write a recipe in one step, give the file the recipe's date, and return its path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(str(os.getpid()))
    unfinished.write_text(json.dumps(vars(recipe), indent=1), "utf-8")
    os.utime(unfinished, (recipe.date, recipe.date))
    return str(unfinished.replace(path))
