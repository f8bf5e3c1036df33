"""Each use of Snakemake's internals, against the Snakemake that is installed."""

import json
import re
import sys

import pytest
from helpers import run

pytestmark = pytest.mark.workflow

SNAKEFILE = """
import json, os
from featpop.workflow import internals

internals.memory_budget_mb = lambda: 123
internals.budget_memory(workflow)
seen = {"configs": internals.config_sources(workflow), "conda": internals.uses_conda(workflow)}
seen["module"] = internals.is_module(workflow), internals.has_path_prefix(workflow)
if config.get("stop"):
    print(json.dumps(seen, default=str), flush=True)
    os._exit(0)


def note(outputs):
    seen["starting"] += [path for path in sorted(outputs) if not os.path.exists(path)]


def recipe(wildcards):
    seen["rule"] = [rule.name for rule in internals.rules_with_input(workflow, recipe)]
    seen["mode"] = internals.is_dry_run(workflow), internals.touches(workflow)
    if "starting" not in seen:
        seen["starting"] = []
        internals.before_jobs_start(workflow, note)
    return f"{wildcards.name}.json"


rule all:
    input: "done.txt", "due.txt"


rule make:
    input: recipe=recipe
    output: "{name}.txt", "{name}.more"
    resources: mem_mb=1
    shell: "touch {output}"


onstart:
    seen["planned"] = sorted(internals.planned_outputs(workflow))
    seen["limited"] = bool(workflow.scheduler.job_rate_limiter)
    internals.lift_rate_limit(workflow)
    # A limiter that the scheduler held elsewhere would count the jobs that follow.
    Limiter.get_free_jobs = Limiter.register_jobs = None


onsuccess:
    print(json.dumps(seen, default=str), flush=True)


from snakemake.scheduling.job_scheduler import JobRateLimiter as Limiter

assert Limiter.get_free_jobs and Limiter.register_jobs
"""


def snakemake(folder, *options):
    """What the Snakefile saw, and all that Snakemake said."""
    (folder / "Snakefile").write_text(SNAKEFILE)
    for name in ("done.json", "due.json", "done.txt", "done.more"):
        (folder / name).touch()
    said = run([sys.executable, "-m", "snakemake", "--cores", "1", *options], folder)
    return json.loads(re.search(r'^\{"configs".*', said, re.MULTILINE)[0]), said


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return snakemake(tmp_path_factory.mktemp("plain"))


def test_config_sources(plain, tmp_path):
    assert plain[0]["configs"] == [[], {}]
    for name in "ab":
        (tmp_path / f"{name}.yaml").write_text(f"{name}: no")
    seen, _ = snakemake(tmp_path, "--configfile", "a.yaml", "b.yaml", "--config", "stop=1")
    files, keys = seen["configs"]
    assert [tmp_path / file for file in files] == [tmp_path / "a.yaml", tmp_path / "b.yaml"]
    assert keys == {"stop": 1}


def test_uses_conda(plain, tmp_path):
    assert plain[0]["conda"] is False
    assert snakemake(tmp_path, "--sdm", "conda", "--config", "stop=1")[0]["conda"] is True


def test_budget_memory(plain, tmp_path):
    assert re.search(r"Provided resources:.*mem_mb\D+123\b", plain[1])
    _, said = snakemake(tmp_path, "--resources", "mem_mb=77")
    assert re.search(r"Provided resources:.*mem_mb\D+77\b", said)


def test_lift_rate_limit(plain):
    """There was a limiter, and the run succeeded without calling it."""
    assert plain[0]["limited"]


def test_planned_outputs(plain):
    assert plain[0]["planned"] == ["due.more", "due.txt"]


def test_rules_with_input(plain):
    assert plain[0]["rule"] == ["make"]


def test_before_jobs_start(plain):
    assert plain[0]["starting"] == ["due.more", "due.txt"]


def test_the_main_snakefile_is_no_module(plain):
    """tests/workflow/test_module.py has the opposite case."""
    assert plain[0]["module"] == [False, False]


def test_touches(plain, tmp_path):
    assert plain[0]["mode"] == [False, False]
    assert snakemake(tmp_path, "--touch")[0]["mode"] == [False, True]
