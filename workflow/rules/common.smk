# The config, the paths and the helper functions that all rules share.

import json
import math
import re
from dataclasses import asdict
from pathlib import Path

from featpop import config as configuration
from featpop.errors import InputError, exit_process
from featpop.garbage import collect_garbage_less_often
from featpop.io.sources import official
from featpop.io.names import slug
from featpop.components import Component, search_working_directory
from featpop.learners.catalog import LEARNERS
from featpop.report.deliverables import caption_file, reproduction_deliverables
from featpop.selection import BASELINES, RANKERS
from featpop.workflow import ROOT, internals, machine
from featpop.workflow.fingerprint import fingerprint, versions_of
from featpop.workflow.inputs import DOWNLOADS, find_inputs, raw_mb, slabs, stamps
from featpop.workflow.jobs.runner import ERROR_LOG
from featpop.workflow.planning import Planner
from featpop.workflow.run_config import load_config

if not internals.is_module(workflow):
    collect_garbage_less_often()

try:
    CONFIG = load_config(workflow, config)
    OUT = f"results/{CONFIG.name}"
    RAW_INPUTS = find_inputs(CONFIG, OUT)
except InputError as error:
    exit_process(str(error))  # Snakemake would answer an exception with a traceback.

PARTS = f"{OUT}/parts"
LOGS = f"{OUT}/logs"
KERNEL = f"{PARTS}/kernel.done"
RAW_MB = sum(raw_input.mb for raw_input in RAW_INPUTS.values())
SEED = CONFIG.seed
FOLDS = CONFIG.evaluation.folds
# Each dataset by its wildcard. They are sorted, so that reordering the config reruns only the tables.
DATASETS = {slug(name): name for name in sorted(CONFIG.datasets)}
# The rankers and classifiers that may not work, such as the user's own, each with its kind.
TO_TRY = {
    slug(method, json.dumps([kind, method.as_setting()])): (kind, method)
    for kind, method in CONFIG.components()
    if (method.is_user_defined or method.params or method.source in BASELINES)
    or (kind == "classifier" and CONFIG.evaluation.balancing == "weights")
}

# Each study adds to these: its sections of the report, its declared result files, and the optional
# result files that it may write, each with the archive that holds it if it does.
SECTIONS = []
RESULT_FILES = []
OPTIONAL_FILES = {}

# A rule names the function that its jobs call, as in `recipe=stage("selection.voting.agree")`. The
# function receives the rule's inputs and params by name, and returns its outputs. The input `after`
# only orders jobs, and a param with the name of an input says how to read that input.
# A job reruns when its params, its code or a library's version changes.
PLANNER = Planner(workflow, OUT, raw_files=[raw_input.path for raw_input in RAW_INPUTS.values()])
stage = PLANNER.stage
ENVIRONMENT = str(ROOT / "envs/featpop.yaml")


RUN_STAGE = machine.stage_command(internals.uses_conda(workflow))


class Settings(dict):
    """A large param. `snakemake --report` would print its text unescaped, so it shows none."""

    def __repr__(self):
        return "(see run.json)"


def needs(mb, minutes, mb_per_gb=0, minutes_per_gb=0, input_mb=None):
    """Return a rule's memory and time, which grow with the raw input and double on each retry.

    `input_mb` is the size of the input, or a function of the wildcards that gives it. By default it
    is the size of all raw files.
    """

    def growing(base, per_gb):
        def amount(wildcards, attempt):
            megabytes = input_mb(wildcards) if callable(input_mb) else input_mb
            gigabytes = (RAW_MB if megabytes is None else megabytes) / 1000
            return math.ceil(base + per_gb * gigabytes) * 2 ** (attempt - 1)

        return amount

    return {"mem_mb": growing(mb, mb_per_gb), "runtime": growing(minutes, minutes_per_gb)}


def needs_estimated_from(input_name, estimate):
    """Like `needs`, but call `estimate` with the wildcards and the JSON in the named input."""

    def estimated(resource):
        def amount(wildcards, input, attempt):
            sizes = json.loads(Path(input[input_name]).read_bytes())
            return estimate(wildcards, sizes)[resource] * 2 ** (attempt - 1)

        return amount

    return {resource: estimated(resource) for resource in ("mem_mb", "runtime")}


def tidy_results(study, *names):
    """Return the outputs `<study>/<name>.parquet`, each under its name."""
    return {name: f"{OUT}/{study}/{name}.parquet" for name in names}


def result_files_of(*rules):
    """Return the outputs of these rules that are results, as opposed to working files."""
    return [path for rule in rules for path in rule.output if not path.startswith(f"{PARTS}/")]


def declared_files(deliverables):
    """Return the paths of a job's tables and figures, marked for `snakemake --report`."""

    def reported(file, subcategory):
        return report(
            f"{OUT}/{file}",
            caption=str(Path(OUT, caption_file(file)).absolute()),
            category=deliverables.study,
            subcategory=subcategory,
            labels={"name": Path(file).stem, "format": Path(file).suffix[1:]},
        )

    return [
        *(reported(file, "Tables") for file in deliverables.table_files(deliverables.tables)),
        *(reported(deliverables.figure_file(name), "Figures") for name in deliverables.figures),
        *(f"{OUT}/{deliverables.study}/{file}" for file in deliverables.other_files),
    ]


def optional_tables(deliverables):
    """Return the paths of the tables that a job writes only if the data gives rise to them."""
    return [f"{OUT}/{file}" for file in deliverables.table_files(deliverables.optional_tables)]


def reproduction_stage(study, function):
    """Return the recipe of the job that tests the claims of a study's paper."""
    return stage(function, optional_files=optional_tables(reproduction_deliverables(study)))


def reproduction_outputs(study):
    """Return that job's outputs: the verdicts, their section of the report, and their table."""
    return tidy_results(study, "reproduction") | {
        "section": f"{PARTS}/{study}-reproduction-section.json",
        "optional_archive": f"{PARTS}/{study}-reproduction.zip",
    }


def add_reproduction(study):
    """Add that job's outputs to the report and to the results of the run."""
    outputs = reproduction_outputs(study)
    SECTIONS.append(outputs["section"])
    RESULT_FILES.append(outputs["reproduction"])
    for path in optional_tables(reproduction_deliverables(study)):
        OPTIONAL_FILES[path] = outputs["optional_archive"]


def results_of(study):
    """Return the setting with which a stage opens its input `results`."""
    return Settings(study=study, config=config_for(study))


def rows_where(*conditions):
    """Return the setting that reads only these rows of the input that has the same name."""
    return {"filters": conditions}


def config_for(*studies):
    """Return the config without the keys that have no bearing on these studies' results."""
    unused = dict.fromkeys(set(configuration.STUDIES) - set(studies), True)
    unused |= {"data": {"mirror"}, "evaluation": {"repeats_per_job"}}
    return CONFIG.model_dump(exclude=unused) | {"studies": list(studies)}


def ingested_files(network="", test=False):
    """Return the paths of the ingested files of `data`, or of one of the `networks`."""
    return [
        f"{PARTS}/ingest/{raw_file}.parquet"
        for raw_file, raw_input in RAW_INPUTS.items()
        if (raw_input.network, raw_input.test) == (network, test)
    ]


def ingest_settings(data):
    """Return how to read the files. Normal labels that ingest does not use are left out.

    Editing those labels then reruns no ingest job.
    """
    read_settings = data.read_settings()
    return read_settings | {
        "normal": read_settings["normal"][:1] if read_settings["normal_where"] else []
    }


def reading_by_network():
    """Return how each network's files are read and labelled. The section `data` has no name."""
    return {
        raw_input.network: {
            "read_settings": raw_input.data.read_settings(),
            "incidents": raw_input.incidents,
            "timezone": raw_input.data.timezone,
        }
        for raw_input in RAW_INPUTS.values()
    }


def watched_files(wildcards):
    """Return the size and date of the user's files that an ingest job reads."""
    raw_input = RAW_INPUTS[wildcards.raw_file]
    users_file = None if raw_input.is_made else raw_input.path
    return stamps(users_file, raw_input.truth, raw_input.incidents)


def modules_of(*names):
    """Return the modules that implement these classifiers or rankers."""
    modules = []
    for method in map(Component.of, names):
        if method.is_user_defined:
            search_working_directory()
            modules.append(method.source.replace(":", "."))
        elif method.source in LEARNERS:
            modules.append(LEARNERS[method.source].estimator.rpartition(".")[0])
        elif method.source in BASELINES:
            modules.append("featpop.selection.rankers.classic")
    return modules


def definition(methods, name):
    """Return the ranker or classifier of this name, with its source and parameters."""
    return Component.of(methods[methods.index(name)])


def is_small(classifier):
    """Return whether this is one of the paper's models of a few shallow trees."""
    method = Component.of(classifier)
    learner = LEARNERS.get(method.source)
    return bool(learner and learner.published) and not (method.is_user_defined or method.params)


def longest_first(method):
    """Return the priority of a job that fits this classifier or ranker many times.

    Slow jobs start first, so that many cores do not end up waiting for one of them.
    """
    method = Component.of(method)
    is_filter = method.source in RANKERS and method.source not in LEARNERS
    return 0 if is_filter or is_small(method) else SLOW_JOB_PRIORITY


def all_code():
    """Return the versions of all libraries that the run may use, and a digest of the source."""
    used = modules_of(*LEARNERS, *(method for _, method in TO_TRY.values()))
    return versions_of("snakemake") | fingerprint(*sorted(PLANNER.stage_modules), *used)


def before_first_job():
    """Prepare for a run of the main Snakefile."""
    internals.lift_rate_limit(workflow)
    Path(OUT, ERROR_LOG).unlink(missing_ok=True)


def announce_success():
    """Show the answer, if the run has made the report."""
    if (summary := Path(OUT, "summary.txt")).exists():
        essentials = summary.read_text("utf-8").partition("\n\n")[0].rstrip()
        answer = f"{essentials}\nOpen {OUT}/report.html; the tables lie beside it."
    else:
        answer = f"The requested files are ready. Run without a target to make {OUT}/report.html."
    logger.info(answer, extra={"featpop": "answer"})


def announce_failure():
    """Repeat the errors that name a cause in the user's data or settings."""
    if (error_log := Path(OUT, ERROR_LOG)).exists():
        for message in dict.fromkeys(error_log.read_text("utf-8").splitlines()):
            logger.error(f"error: {message}", extra={"featpop": "cause"})


SMALL_JOB = needs(mb=500, minutes=10)
SLOW_JOB_PRIORITY = 10

if not internals.is_module(workflow):  # The resources of a larger workflow are not ours to limit.
    internals.budget_memory(workflow)
