"""Simulate a run on 16 cores, on a machine that has fewer.

The real Snakemake plans and schedules the real workflow, with `--cores 16` and 64 GB of memory.
Only the work of each job is replaced, by a sleep of the CPU seconds that it took in a finished run.
The simulation leaves out the fork server's imports, and the jobs' competition for the disk and for
memory bandwidth.

As a script, this simulates the run in a working directory, and then again without each sharding:

    python benchmarks/simulation.py FOLDER
"""

import json
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import FEATPOP, Job, read_jobs

from featpop.workflow import ROOT

SHARD_SETTINGS = {
    "ingest": "piece",
    "matrix": None,
    "shortlist": "batch",
    "evaluate": "repeats",
}
"""The rules that divide one piece of work among jobs, and the setting that tells those apart."""

SLEEPING_JOB = """
import json, os, sys, time
outputs = sum(json.load(open(sys.argv[1]))["outputs"].values(), [])
time.sleep(json.load(open("seconds.json"))[outputs[0]])
for path in outputs:
    if os.path.isdir(f"recorded/{path}"):
        os.mkdir(path)
    else:
        open(path, "w").close()
"""

SNAKEFILE = """
import os

include: {snakefile!r}

os.environ["FEATPOP_RUN_STAGE"] = {command!r}
"""


def simulated_seconds(folder: Path, unsharded: str | None = None) -> float:
    """Return the wall seconds of a simulation of the run that `time_run` made in a folder.

    If `unsharded` names a rule, the simulation behaves as if its work were not divided.
    """
    with TemporaryDirectory() as temporary:
        work = Path(temporary)
        seconds = _seconds_by_output(read_jobs(folder), unsharded)
        (work / "seconds.json").write_text(json.dumps(seconds))
        (work / "recorded").symlink_to(folder)
        (work / "sleep.py").write_text(SLEEPING_JOB)
        command = shlex.join([sys.executable, "sleep.py"])
        snakefile = SNAKEFILE.format(snakefile=str(ROOT / "Snakefile"), command=command)
        (work / "Snakefile").write_text(snakefile)
        shutil.copy(folder / "config.yaml", work)
        snakemake = [FEATPOP.with_name("snakemake"), "all", "--configfile", "config.yaml"]
        machine = ["--cores", "16", "--resources", "mem_mb=64000"]
        start = time.perf_counter()
        run = subprocess.run([*snakemake, *machine], cwd=work, capture_output=True, text=True)
        if run.returncode:
            sys.exit(f"The simulation failed:\n{run.stderr[-2000:]}")
        return time.perf_counter() - start


def total_job_seconds(folder: Path) -> float:
    """Return the sum of the recorded seconds of the jobs in a folder."""
    return sum(job.seconds for job in read_jobs(folder))


def _seconds_by_output(jobs: Sequence[Job], unsharded: str | None) -> dict[str, float]:
    """Return how long each job must sleep, by the path of its first output.

    For the rule `unsharded`, one job of each piece of work sleeps for all its shards.
    """
    seconds = {job.recipe.output_paths[0]: 0.0 for job in jobs}
    first_shards: dict[str, str] = {}
    for job in jobs:
        output = job.recipe.output_paths[0]
        if job.rule == unsharded:
            shared_settings = job.recipe.settings | {str(SHARD_SETTINGS[job.rule]): None}
            output = first_shards.setdefault(json.dumps(shared_settings), output)
        seconds[output] += job.seconds
    return seconds


def main() -> None:
    """Print the simulated wall time of a run, and what it would be without each sharding."""
    folder = Path(sys.argv[1]).resolve()
    jobs = read_jobs(folder)
    with_all = simulated_seconds(folder)
    print(f"The jobs take {total_job_seconds(folder):.0f} s, and the simulation {with_all:.1f} s.")
    for rule in SHARD_SETTINGS:
        if _seconds_by_output(jobs, rule) != _seconds_by_output(jobs, None):
            without = simulated_seconds(folder, unsharded=rule)
            gain = 1 - with_all / without
            print(f"Without shards of {rule}: {without:.1f} s, so they gain {gain:.0%}.")


if __name__ == "__main__":
    main()
