"""Every use of Snakemake beyond its documented interface, each with its reason.

tests/workflow/test_internals.py fails if a release of Snakemake changes one of them.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from featpop.workflow.machine import memory_budget_mb


def is_module(workflow: Any) -> bool:
    """Return whether the Snakefile that is being read was imported with `module`."""
    return not workflow.modifier.is_main_snakefile()


def has_path_prefix(workflow: Any) -> bool:
    """Return whether `prefix` or `replace_prefix` changes the paths of the module being read."""
    return workflow.modifier.modify_path("results/name") != "results/name"


def config_sources(workflow: Any) -> tuple[list[Path], dict[str, Any]]:
    """Return the config files, with the one that wins last, and the keys of `--config`.

    The documented `config` has read the files as YAML 1.1, where `no` is false and `9:1` is 541.
    """
    from_command_line = list(workflow.overwrite_configfiles)
    from_directives = workflow.configfiles[len(from_command_line) :]
    return list(map(Path, [*from_directives, *from_command_line])), workflow.config_settings.config


def rules_with_input(workflow: Any, input_function: Callable[..., Any]) -> list[Any]:
    """Return the rules that use this input function, which cannot see which rule calls it."""
    return [rule for rule in workflow.rules if any(item is input_function for item in rule.input)]


def before_jobs_start(workflow: Any, callback: Callable[[set[str]], None]) -> None:
    """Call back with the outputs of each set of jobs that the scheduler is about to start.

    `onstart` is no substitute: it does not run for a module, and it runs only once. This can be
    called as soon as jobs are being planned.
    """
    register_running = workflow.dag.register_running

    def call_back_and_register(jobs: Any) -> None:
        members = [member for job in jobs for member in (job.jobs if job.is_group() else [job])]
        callback({str(path) for job in members for path in job.output})
        register_running(jobs)

    workflow.dag.register_running = call_back_and_register


def uses_conda(workflow: Any) -> bool:
    """Return whether jobs run in conda environments, and must therefore call a bare `python`."""
    return "conda" in {str(way).lower() for way in workflow.deployment_settings.deployment_method}


def is_local(workflow: Any) -> bool:
    """Return whether the jobs run on this machine."""
    return workflow.local_exec


def plans_jobs(workflow: Any) -> bool:
    """Return whether this is the process that the user started, and not one of a cluster job."""
    return workflow.is_main_process


def touches(workflow: Any) -> bool:
    """Return whether the user passed `--touch`. This is known once jobs are being planned."""
    return workflow.touch


def is_dry_run(workflow: Any) -> bool:
    """Return whether the user passed `-n`. This is known once jobs are being planned."""
    return workflow.dryrun


def budget_memory(workflow: Any) -> None:
    """Limit the total memory of local jobs, unless the user has. A profile cannot compute it."""
    if is_local(workflow) and plans_jobs(workflow) and "mem_mb" not in workflow.global_resources:
        workflow.register_resource("mem_mb", memory_budget_mb())


def lift_rate_limit(workflow: Any) -> None:
    """Turn off the limit on submissions for local jobs, which no option does.

    Under it, each finished job leaves a timer that wakes the scheduler every second from then on.
    """
    if is_local(workflow):
        workflow.scheduler.job_rate_limiter = None


def planned_outputs(workflow: Any) -> set[str]:
    """Return the outputs of all jobs that have yet to run."""
    return {str(path) for job in workflow.dag.needrun_jobs() for path in job.output}
