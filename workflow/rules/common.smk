# The config, the files that it names, and the way in which every rule calls its stage.

import json
import math
import os
import re
import shlex
from pathlib import Path

from featpop import config as configuration
from featpop.errors import InputError, leave
from featpop.io import official
from featpop.io.names import slug
from featpop.methods import Method, search_working_directory
from featpop.models.learners import LEARNERS
from featpop.selection import BASELINES
from featpop.workflow import ROOT, forks, internals, machine, outdated, recipes
from featpop.workflow.fingerprint import fingerprint, versions_of
from featpop.workflow.inputs import DOWNLOADS, find_inputs, raw_mb, slabs, stamp


def stage(function, files, /, uses=(), watch=None, filters={}, tracked=True, **settings):
    """The inputs of a job that calls featpop.<function>, which are its `files` and its recipe.

    The function gets the files, the wildcards and the settings by their names. The job reruns when
    any of them changes, or the code that it imports or `uses` by name, or whatever is to `watch`.
    Each may be a function of the wildcards. `filters` select the rows to read from a table.
    """
    imported = f"featpop.{function}".rpartition(".")[0]
    MODULES.add(imported)

    def recipe(wildcards):
        def value(given):
            return given(wildcards) if callable(given) else given

        def paths(given):
            patterns = [found] if isinstance(found := value(given), str) else found
            return [
                path if callable(given) else path.format(**wildcards) for path in map(str, patterns)
            ]

        content = {
            "stage": f"featpop.{function}",
            "inputs": {name: paths(given) for name, given in files.items()},
            "settings": dict(wildcards.items()) | {key: value(v) for key, v in settings.items()},
            "filters": filters,
            "uses": value(uses),
            "code": fingerprint(imported, *value(uses)),
            "watch": value(watch),
        }
        return recipes.recipe_file(OUT, dict(wildcards.items()), content, tracked)

    return files | {"recipe": recipe}


def command(wildcards, input, output):
    outputs = [
        f"{name}={path}"
        for name, own in output.items()
        for path in ([own] if isinstance(own, str) else own)
    ]
    python = machine.python(internals.uses_conda(workflow))
    return shlex.join([*python, str(ROOT / "scripts/run_stage.py"), input.recipe, *outputs])


def needs(mb, minutes, mb_per_gb=0, minutes_per_gb=0, size=None):
    """Memory and time that grow with the raw input, and double with each attempt.

    `size` is the input in MB, or a function of the wildcards that gives it. Unset: that of all files.
    """

    def amount(base, per_gb):
        def of(wildcards, attempt):
            megabytes = RAW_MB if size is None else size(wildcards) if callable(size) else size
            return math.ceil(base + per_gb * megabytes / 1000) * 2 ** (attempt - 1)

        return of

    return {"mem_mb": amount(mb, mb_per_gb), "runtime": amount(minutes, minutes_per_gb)}


def needs_by(name, estimate):
    """Like `needs`, but estimated from the wildcards and the JSON in the job's input of this name."""

    def amount(resource):
        def of(wildcards, input, attempt):
            facts = json.loads(Path(input[name]).read_bytes())
            return estimate(wildcards, facts)[resource] * 2 ** (attempt - 1)

        return of

    return {resource: amount(resource) for resource in ("mem_mb", "runtime")}


def tidy(study, *names):
    """The outputs of a rule that publishes these of a study's results."""
    return {name: f"{OUT}/{study}/{name}.parquet" for name in names}


def results(study):
    """The setting from which a stage gets the study's `Results`."""
    return {"folder": OUT, "study": study, "config": config_for(study)}


def section(name):
    """The output of a rule that writes a part of the report."""
    SECTIONS.append(f"{PARTS}/{name}-section.json")
    return SECTIONS[-1]


def ingested(network="", test=False):
    """The ingested files of `data`, or of one of `networks`."""
    keys = (key for key, own in RAW.items() if (own.network, own.test) == (network, test))
    return [f"{PARTS}/ingest/{key}.parquet" for key in keys]


def ingesting(data):
    """Ingest's settings, less the unused normal labels, so that editing those reruns no ingest."""
    reading = data.reading()
    return reading | {"normal": reading["normal"][: bool(reading["normal_where"])]}


def learners(*names):
    """The modules behind these classifiers or rankers."""
    modules = []
    for method in map(Method.of, names):
        if method.is_own:
            search_working_directory()
            modules.append(method.source.replace(":", "."))
        elif method.source in LEARNERS:
            modules.append(LEARNERS[method.source].estimator.rpartition(".")[0])
        elif method.source in BASELINES:
            modules.append("featpop.selection.classic")
    return modules


def is_small(classifier):
    """Whether this is one of the paper's models of a few shallow trees."""
    method = Method.of(classifier)
    return not (method.is_own or method.params) and bool(LEARNERS[method.source].published)


def one_of(methods, wildcard):
    """The keywords of `stage` for a job whose wildcard names one of these classifiers or rankers."""

    def method(wildcards):
        return Method.of(methods[methods.index(wildcards[wildcard])])

    return {"uses": lambda w: learners(method(w)), wildcard: lambda w: method(w).as_setting()}


def all_code():
    """The versions of all libraries that the run may use, and a digest of the source."""
    used = learners(*LEARNERS, *(method for _, method in TO_TRY.values()))
    return versions_of("snakemake") | fingerprint(*sorted(MODULES), *used)


def config_for(*studies):
    """The config without what has no bearing on these studies' results."""
    unused = dict.fromkeys(set(configuration.STUDIES) - set(studies), True)
    unused |= {"data": {"mirror"}, "evaluation": {"repeats_per_job"}}
    return CONFIG.model_dump(exclude=unused) | {"studies": list(studies)}


def prepare():
    """Before the first job, set aside every result that this run replaces or no longer makes."""
    internals.lift_rate_limit(workflow)
    if internals.is_local(workflow) and not internals.uses_conda(workflow):
        forks.start(machine.python(conda=False))
    ERRORS.unlink(missing_ok=True)
    # Results without records are from an older release, which noted none of its tables and figures.
    studies = set(configuration.STUDIES) - set(
        CONFIG.studies if Path(PARTS, "records").exists() else ()
    )
    files = list(map(Path, UNUSED))
    for recipe, outputs in internals.planned_jobs(workflow):
        files += [*outputs, *recipes.forget(recipe)]
    outdated.set_aside(Path(OUT), files, studies)


def announce_success():
    if (summary := Path(OUT, "summary.txt")).exists():  # the run may have had another target
        outdated.discard(Path(OUT))
        answer = f"{summary.read_text('utf-8')}\nOpen {OUT}/report.html; the tables lie beside it."
        logger.info(answer, extra={"featpop": "answer"})


def announce_failure():
    for message in dict.fromkeys(ERRORS.read_text("utf-8").splitlines() if ERRORS.exists() else ()):
        logger.error(f"error: {message}", extra={"featpop": "cause"})


try:
    # A user's config replaces the demo's whole, which Snakemake's `configfile:` cannot do.
    CONFIG_FILES, OVERRIDES = internals.given_configs(workflow)
    CONFIG_FILES = [*filter(None, [os.getenv("FEATPOP_CONFIG")]), *CONFIG_FILES]
    CONFIG = configuration.load(CONFIG_FILES or [ROOT / "config.yaml"], OVERRIDES)
    OUT = f"results/{CONFIG.name}"
    RAW = find_inputs(CONFIG, OUT)
except InputError as error:
    leave(str(error))  # Snakemake would answer an exception with a traceback

PARTS, LOGS = f"{OUT}/parts", f"{OUT}/logs"
ERRORS = Path(LOGS, "errors.txt")
RAW_MB = sum(own.mb for own in RAW.values())
SEED, FOLDS = CONFIG.seed, CONFIG.evaluation.folds
# Sorted, so that another order in the config reruns only the tables.
DATASETS = {slug(name): name for name in sorted(CONFIG.datasets)}
# The rankers and classifiers that may not work, each with its kind: the user's own, for instance.
TO_TRY = {
    slug(method, json.dumps([kind, method.as_setting()])): (kind, method)
    for kind, method in CONFIG.methods()
    if method.is_own or method.params or method.source in BASELINES
}
# What the rules add to: the stages' modules, the report's parts, and results that are not made.
MODULES, SECTIONS, UNUSED = set(), [], []

internals.budget_memory(workflow)
