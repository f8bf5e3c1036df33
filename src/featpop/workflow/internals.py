"""Every use of Snakemake beyond its documented interface, each with its reason.

tests/test_internals.py fails if a release of Snakemake changes one of them.
"""

from pathlib import Path
from typing import Any

from featpop.workflow.machine import memory_budget_mb


def given_configs(workflow: Any) -> tuple[list[Path], dict[str, Any]]:
    """The files of --configfile, and the keys of --config.

    The documented `config` has read them as YAML 1.1, where a label `no` is False and 9:1 is 541.
    """
    return list(workflow.overwrite_configfiles), workflow.config_settings.config


def uses_conda(workflow: Any) -> bool:
    """A bare `python` is right only within a conda environment, which a rule cannot tell."""
    return "conda" in {str(way).lower() for way in workflow.deployment_settings.deployment_method}


def is_local(workflow: Any) -> bool:
    """Whether the jobs run on this machine, which a Snakefile is not told."""
    return workflow.local_exec


def budget_memory(workflow: Any) -> None:
    """With no budget, local jobs start whatever memory they declare. Profiles cannot compute it."""
    if (
        is_local(workflow)
        and workflow.is_main_process
        and "mem_mb" not in workflow.global_resources
    ):
        workflow.register_resource("mem_mb", memory_budget_mb())


def lift_rate_limit(workflow: Any) -> None:
    """The limit on submissions is for clusters, and no option turns it off.

    Under it, each finished job leaves a timer that wakes the scheduler every second from then on.
    """
    if is_local(workflow):
        workflow.scheduler.job_rate_limiter = None


def planned_jobs(workflow: Any) -> list[tuple[Path, list[Path]]]:
    """The recipe and the outputs of each job that will run. `onstart` is told nothing of them."""
    jobs = (job for job in workflow.dag.needrun_jobs() if job.output)
    return [(Path(job.input.recipe), list(map(Path, job.output))) for job in jobs]
