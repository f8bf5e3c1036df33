"""Give each job of a Snakemake rule its recipe, and decide whether the job is due.

Snakemake remembers a job's settings only in `.snakemake/`, and never notices an edited module or an
upgraded package. Each job therefore takes its recipe as an input file. That file is dated 1970
while the job's record matches it. Otherwise it is dated now, so that Snakemake reruns the job.

Just before jobs start, the planner also sets aside the results that they make outdated. None of
this uses `onstart`, which Snakemake runs only for the main Snakefile and not for a module.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from snakemake.io import apply_wildcards
from snakemake.logging import logger

from featpop.errors import exit_process
from featpop.io.names import slug
from featpop.workflow import cleanup, internals, machine
from featpop.workflow.fingerprint import fingerprint, is_user_module, source_digest
from featpop.workflow.jobs import forks
from featpop.workflow.reasons import rerun_reason
from featpop.workflow.recipes import Recipe
from featpop.workflow.records import Record, read_records, record_path, result_name

RECIPE_FOLDER = Path(".snakemake/featpop/recipes")


class Planner:
    """Writes the recipes of one run, and prepares the results folder for its jobs."""

    def __init__(self, workflow: Any, results: str, raw_files: Iterable[str]) -> None:
        self.workflow = workflow
        self.raw_files = list(raw_files)
        self.results = Path(results)
        self.stage_modules: set[str] = set()
        self._recipes: dict[str, Recipe] = {}  # The key is the job's first output.
        self._prepared_outputs: set[str] = set()
        self._announced: set[str] = set()

    def stage(
        self,
        function: str,
        *,
        uses: Sequence[str] | Callable[[Any], Sequence[str]] = (),
        watch: Callable[[Any], Mapping[str, str]] | None = None,
        optional_files: Sequence[str] = (),
        tracked: bool = True,
        deletes_unused_results: bool = False,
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
        deletes_unused_results : bool
            True for the last job of a run, which deletes the results that the run no longer makes.
        """
        module = f"featpop.{function}".rpartition(".")[0]
        self.stage_modules.add(module)

        def recipe_file(wildcards: Any) -> str:
            rule = self._rule_of(recipe_file)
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
                spared_files=self._files_to_spare() if deletes_unused_results else None,
            )
            return self._plan(rule.name, recipe)

        return recipe_file

    def _rule_of(self, input_function: Callable[[Any], str]) -> Any:
        original, *derived = internals.rules_with_input(self.workflow, input_function)
        if derived:
            exit_process(
                f"The rule {derived[0].name} inherits from {original.name}, and would follow its"
                f" recipe. Write `use rule RULE from MODULE as {derived[0].name} with:` instead."
            )
        return original

    def _files_to_spare(self) -> list[str]:
        """Return the raw files, and the results that any rule declares, including a user's rule."""
        outputs = [str(path) for rule in self.workflow.rules for path in rule.output]
        return [*self.raw_files, *(path for path in outputs if result_name(self.results, path))]

    def _plan(self, rule_name: str, recipe: Recipe) -> str:
        """Write the recipe with the date that its record calls for, and return the file's path."""
        path = self._recipe_path(rule_name, recipe)
        if not internals.plans_jobs(self.workflow):  # This is a job on a cluster.
            return str(path) if path.exists() else _write(recipe, path)
        if not self._recipes:
            internals.before_jobs_start(self.workflow, self._prepare_jobs)
        self._recipes[recipe.output_paths[0]] = recipe
        if recipe.tracked:
            record = self._record_of(recipe)
            reason = rerun_reason(recipe, record) if record else None
            if reason:
                self._announce(f"Rule {rule_name} is due because {reason}.")
            if reason or not record:
                recipe = replace(recipe, reason=reason, date=self._now)
        return _write(recipe, path)

    def _record_of(self, recipe: Recipe) -> Record | None:
        return Record.read(record_path(self.results, recipe.output_paths[0]))

    def _recipe_path(self, rule_name: str, recipe: Recipe) -> Path:
        """Return a path that depends on the content, so another config cannot alter a waiting job.

        The path does not depend on the date or the reason, since Snakemake may rerun a job whose
        list of inputs has changed.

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

    def _prepare_jobs(self, outputs: set[str]) -> None:
        """Prepare for the jobs with these outputs, which Snakemake is about to run or to touch."""
        recipes = [self._recipes[path] for path in outputs & self._recipes.keys()]
        if internals.touches(self.workflow):
            for recipe in recipes:
                self._accept_as_current(recipe)
        elif recipes and not internals.is_dry_run(self.workflow):
            if not outputs <= self._prepared_outputs:  # A checkpoint can add jobs later.
                self._start_fork_server()
                self._set_aside_planned_results()
            # The user may have saved a file here since the run began.
            self._keep_users_files(recipes)

    def _set_aside_planned_results(self) -> None:
        """Set aside every result that this run will replace, so that none outlasts a failure."""
        planned = internals.planned_outputs(self.workflow) - self._prepared_outputs
        self._prepared_outputs |= planned
        recipes = [self._recipes[path] for path in planned & self._recipes.keys()]
        if tracked := {
            path for recipe in recipes if recipe.tracked for path in recipe.output_paths
        }:
            cleanup.set_aside_dependents(self.results, tracked)
        self._keep_users_files(recipes)

    def _keep_users_files(self, recipes: Iterable[Recipe]) -> None:
        """Move into `kept/` each file of the user's that Snakemake would delete for these jobs."""
        paths = [path for recipe in recipes for path in recipe.output_paths if Path(path).exists()]
        names = [name for path in paths if (name := result_name(self.results, path))]
        records = read_records(self.results) if names else []
        for name in names:
            if cleanup.keep_users_file(self.results, name, records):
                self._announce(
                    "This run replaces files that were edited, or that featpop has no record of."
                    f" They are now in {self.results / cleanup.KEPT_FOLDER}/.",
                    logger.warning,
                )

    def _accept_as_current(self, recipe: Recipe) -> None:
        """Record that the job followed this recipe, as the user asserts with `--touch`."""
        record = self._record_of(recipe)
        has_run = record or all(map(os.path.exists, recipe.output_paths))
        if recipe.tracked and has_run:
            files, user_files = (record.files, record.user_code) if record else ({}, {})
            user_code = {path: source_digest(Path(path)) for path in user_files}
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
