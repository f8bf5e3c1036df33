"""The CPU time of a command, and where a run of the workflow spent its own."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import pandas as pd

from featpop.workflow.recipes import Recipe

FEATPOP = Path(sys.executable).with_name("featpop")


def cpu(*command: str | Path, cwd: Path | None = None, out: Path | None = None) -> float:
    """The CPU seconds of a command and all that it starts. Its output goes to `out`."""
    # Idle threads would count against a baseline.
    env = os.environ | {"OMP_NUM_THREADS": "1"}
    with out.open("wb") if out else TemporaryFile() as stdout, TemporaryFile() as stderr:
        process = subprocess.Popen(command, cwd=cwd, env=env, stdout=stdout, stderr=stderr)
        _, status, used = os.wait4(process.pid, 0)
        if status:
            stderr.seek(0)
            sys.exit(f"{command[:3]} failed:\n{stderr.read().decode()[-2000:]}")
    return used.ru_utime + used.ru_stime


def run(folder: Path, config: dict[str, Any] | list[Any], featpop: Path = FEATPOP) -> float:
    """The CPU seconds of a run from nothing, of a config or of what `init` makes of these files."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    file, seconds = folder / "config.yaml", 0.0
    if isinstance(config, dict):
        file.write_text(json.dumps({"name": "timed"} | config, default=str))
    else:
        seconds = cpu(featpop, "init", *config, out=file)
    return seconds + cpu(featpop, "run", file, "--cores", "1", cwd=folder)


def jobs(folder: Path) -> pd.DataFrame:
    """Each job's rule, CPU seconds, peak MB, and the seconds of the longest chain that ends in it.

    A job's log starts with its command, which names its recipe, and ends with its cost.
    """
    found: list[tuple[str, float, int, list[str]]] = []
    made_by: dict[str, int] = {}
    names = []
    for logs in folder.glob("results/*/logs"):
        for log in set(logs.rglob("*.log")) - {logs / "fork_server.log"}:
            text = log.read_text()
            recipe = Recipe.read(folder / shlex.split(text.partition("\n")[0])[-1])
            inputs = recipe.input_paths
            made_by |= dict.fromkeys(recipe.output_paths, len(found))
            seconds, megabytes = re.findall(r"cpu_seconds=(\S+) peak_mb=(\d+)", text)[-1]
            names.append(str(log.relative_to(logs)))
            rule = log.relative_to(logs).parts[0].removesuffix(".log")
            found.append((rule, float(seconds), int(megabytes), inputs))

    @cache
    def chain(job: int) -> float:
        before = [chain(made_by[path]) for path in found[job][3] if path in made_by]
        return found[job][1] + max(before, default=0)

    rows = [(*job[:3], chain(at)) for at, job in enumerate(found)]
    return pd.DataFrame(rows, names, ["rule", "cpu", "mb", "chain"])


def by_rule(folder: Path) -> str:
    rules = jobs(folder).groupby("rule")
    table = rules.agg(
        jobs=("cpu", "size"), cpu=("cpu", "sum"), peak_mb=("mb", "max"), chain=("chain", "max")
    )
    return table.sort_values("cpu", ascending=False).round(1).to_string()


if __name__ == "__main__":
    print(by_rule(Path(sys.argv[1])))
