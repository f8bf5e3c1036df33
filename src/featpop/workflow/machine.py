"""What jobs need to know of this machine: their interpreter, and the memory that they may use."""

import ctypes
import os
import shlex
import sys
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import psutil

from featpop.io.names import slug
from featpop.workflow import ROOT

MEMORY_SHARE = 0.8


@cache
def python(conda: bool) -> list[str]:
    """Return the command that starts Python for a job. Under conda, it imports this featpop."""
    kernel = os.getenv("NUMBA_CACHE_DIR") or Path(".snakemake/featpop/kernel").absolute()
    start = ["env", f"NUMBA_CACHE_DIR={kernel}"]
    if conda:
        return [
            *start,
            f"PYTHONPATH={_linked('featpop', Path(__file__).parents[1])}",
            "python",
            "-P",
        ]
    return [*start, *_openmp(), sys.executable, "-P"]


def stage_command(conda: bool) -> str:
    """Return the shell command of every rule, which writes itself to the first line of the log.

    The paths of Python and the script go into an environment variable, because Snakemake may rerun
    a rule whose shell text has changed.
    """
    script = ROOT / "scripts/run_stage.py"
    os.environ["FEATPOP_RUN_STAGE"] = shlex.join([*python(conda), str(script)])
    return (
        'echo "$FEATPOP_RUN_STAGE" {input.recipe:q} > {log:q};'
        ' eval "$FEATPOP_RUN_STAGE" {input.recipe:q} >> {log:q} 2>&1'
    )


def memory_budget_mb(root: Path = Path("/")) -> int:
    """A share of the machine's memory, or of the lowest limit of a container or allocation."""
    limits, groups = [psutil.virtual_memory().total], root / "proc/self/cgroup"
    for line in groups.read_text().splitlines() if groups.exists() else ():
        group = Path(line.split(":", 2)[2].lstrip("/"))
        for folder in (group, *group.parents):
            for file in (
                f"{folder}/memory.max",
                f"memory/{folder}/memory.limit_in_bytes",
            ):  # v2, v1
                with suppress(OSError, ValueError):  # the value may be "max"
                    limits.append(int((root / "sys/fs/cgroup" / file).read_text()))
    return int(MEMORY_SHARE * min(limits) / 1e6)


def _openmp() -> list[str]:
    """LightGBM's wheel needs the system's OpenMP. Where there is none, lend it scikit-learn's."""
    try:
        ctypes.CDLL("libgomp.so.1")
    except OSError:
        packages = Path(str(getattr(find_spec("sklearn"), "origin", ""))).parents[1]
        for library in packages.glob("scikit_learn.libs/libgomp*"):
            folders = [_linked("libgomp.so.1", library), os.getenv("LD_LIBRARY_PATH")]
            return [f"LD_LIBRARY_PATH={':'.join(filter(None, folders))}"]
    return []


def _linked(name: str, target: Path) -> str:
    """A folder that holds nothing but a link to the target."""
    folder = Path(".snakemake/featpop", slug(name, str(target))).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / name).exists():
        (folder / name).symlink_to(target)
    return str(folder)
