"""What depends on this machine: the command that starts a job, and the memory that jobs may use."""

import ctypes
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import psutil

from featpop.io.names import slug
from featpop.workflow import ROOT

MEMORY_SHARE = 0.8
"""The share of the available memory that all running jobs may use together."""


@cache
def python(conda: bool) -> list[str]:
    """Return the command that starts Python for a job. Under conda, it imports this featpop."""
    if conda:
        # A link exposes featpop alone, without the libraries that may be installed beside it.
        import_folder = _folder_with_link("featpop", Path(__file__).parents[1])
        return ["env", f"PYTHONPATH={import_folder}", "python", "-P"]
    return ["env", *_openmp_variables(), sys.executable, "-P"]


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
    """Return how many MB all running jobs may use together.

    That is `MEMORY_SHARE` of the machine's memory, or of a lower limit that a container or a
    cluster's allocation sets. `root` is the folder that holds `proc` and `sys`.
    """
    limits = [psutil.virtual_memory().total, *_cgroup_memory_limits(root)]
    return int(MEMORY_SHARE * min(limits) / 1e6)


def _cgroup_memory_limits(root: Path) -> Iterator[int]:
    """Yield the memory limits in bytes of this process's control groups and of their ancestors."""
    membership_file = root / "proc/self/cgroup"
    if not membership_file.exists():
        return
    mount = root / "sys/fs/cgroup"
    for line in membership_file.read_text().splitlines():
        # Each line has the form `hierarchy:controllers:path`.
        cgroup = Path(line.split(":", 2)[2].lstrip("/"))
        for folder in (cgroup, *cgroup.parents):
            version_2_file = mount / folder / "memory.max"
            version_1_file = mount / "memory" / folder / "memory.limit_in_bytes"
            for limit_file in (version_2_file, version_1_file):
                with suppress(OSError, ValueError):  # The file may be absent, or may say "max".
                    yield int(limit_file.read_text())


def _openmp_variables() -> list[str]:
    """Return the assignments of environment variables with which LightGBM finds OpenMP.

    LightGBM's wheel needs the system's OpenMP, and then none are needed. On a system without it,
    they point to the copy that comes with scikit-learn.
    """
    try:
        ctypes.CDLL("libgomp.so.1")
    except OSError:
        sklearn_init_file = Path(str(getattr(find_spec("sklearn"), "origin", "")))
        site_packages = sklearn_init_file.parents[1]
        library = next(site_packages.glob("scikit_learn.libs/libgomp*"), None)
        if library:
            folders = [_folder_with_link("libgomp.so.1", library), os.getenv("LD_LIBRARY_PATH")]
            return [f"LD_LIBRARY_PATH={':'.join(filter(None, folders))}"]
    return []


def _folder_with_link(name: str, target: Path) -> str:
    """Create a folder that holds only a link of this name to the target, and return its path."""
    folder = Path(".snakemake/featpop", slug(name, str(target))).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    link = folder / name
    if not link.exists():
        link.symlink_to(target)
    return str(folder)
