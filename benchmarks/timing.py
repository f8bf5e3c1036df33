"""Measure the CPU time of a command, and find out where a run of the workflow spent its time.

As a script, this prints the costs by Snakemake rule of the runs in a working directory:

    python benchmarks/timing.py FOLDER
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import pandas as pd

from featpop.workflow.recipes import Recipe

FEATPOP = Path(sys.executable).with_name("featpop")


def cpu_seconds(*command: str | Path, cwd: Path | None = None, out: Path | None = None) -> float:
    """Run a command, and return its CPU seconds with those of the processes that it waited for.

    Its standard output goes to the file `out`. If the command fails, the script ends.
    """
    # Idle threads would count against a baseline.
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    with out.open("wb") if out else TemporaryFile() as stdout, TemporaryFile() as stderr:
        process = subprocess.Popen(command, cwd=cwd, env=environment, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            stderr.seek(0)
            sys.exit(f"{command[:3]} failed:\n{stderr.read().decode()[-2000:]}")
    return usage.ru_utime + usage.ru_stime


def time_run(folder: Path, config: dict[str, Any] | list[Any], featpop: Path = FEATPOP) -> float:
    """Empty a folder, run the workflow in it on one core, and return the CPU seconds.

    `config` is either a config, whose name defaults to `timed`, or the arguments from which
    `featpop init` writes one. The time of `init` is included.
    """
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    config_file = folder / "config.yaml"
    init_seconds = 0.0
    if isinstance(config, dict):
        config_file.write_text(json.dumps({"name": "timed"} | config, default=str))
    else:
        init_seconds = cpu_seconds(featpop, "init", *config, out=config_file)
    return init_seconds + cpu_seconds(featpop, "run", config_file, "--cores", "1", cwd=folder)


@dataclass(frozen=True)
class Job:
    """A finished job, as its log describes it."""

    log_name: str
    """The path of the log within the run's folder of logs."""
    rule: str
    recipe: Recipe
    seconds: float
    peak_mb: int


def read_jobs(folder: Path) -> list[Job]:
    """Read the jobs of all runs in a working directory from their logs.

    A job's log starts with its command, which names its recipe, and ends with its cost.
    """
    jobs = []
    for log_folder in folder.glob("results/*/logs"):
        for log in set(log_folder.rglob("*.log")) - {log_folder / "fork_server.log"}:
            text = log.read_text()
            command = shlex.split(text.partition("\n")[0])
            recipe = Recipe.read(folder / command[-1])
            seconds, peak_mb = re.findall(r"cpu_seconds=(\S+) peak_mb=(\d+)", text)[-1]
            log_name = log.relative_to(log_folder)
            rule = log_name.parts[0].removesuffix(".log")
            jobs.append(Job(str(log_name), rule, recipe, float(seconds), int(peak_mb)))
    return jobs


def job_costs(folder: Path) -> pd.DataFrame:
    """Return a row for each job in a working directory, indexed by the name of its log.

    The columns are the `rule`, the `cpu` seconds, the peak memory in `mb`, and `chain`. That is the
    CPU seconds of the longest chain of dependent jobs that ends in this one.
    """
    jobs = read_jobs(folder)
    maker_of = {path: i for i, job in enumerate(jobs) for path in job.recipe.output_paths}

    @cache
    def chain_seconds(i: int) -> float:
        makers = [maker_of[path] for path in jobs[i].recipe.input_paths if path in maker_of]
        return jobs[i].seconds + max(map(chain_seconds, makers), default=0)

    rows = [(job.rule, job.seconds, job.peak_mb, chain_seconds(i)) for i, job in enumerate(jobs)]
    log_names = [job.log_name for job in jobs]
    return pd.DataFrame(rows, index=log_names, columns=["rule", "cpu", "mb", "chain"])


def costs_by_rule(folder: Path) -> str:
    """Return a printable table of each rule's jobs, CPU seconds, peak memory and longest chain."""
    rules = job_costs(folder).groupby("rule")
    table = rules.agg(
        jobs=("cpu", "size"), cpu=("cpu", "sum"), peak_mb=("mb", "max"), chain=("chain", "max")
    )
    return table.sort_values("cpu", ascending=False).round(1).to_string()


if __name__ == "__main__":
    print(costs_by_rule(Path(sys.argv[1])))
