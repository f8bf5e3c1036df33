"""What every script under scripts/ starts with: its files and settings, and a safe ending."""

import gc
import json
import os
import resource
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from featpop.errors import InputError, leave


@dataclass(frozen=True)
class Job:
    input: SimpleNamespace
    output: SimpleNamespace
    settings: dict[str, Any]
    threads: int


@contextmanager
def started() -> Iterator[Job]:
    """Read the job that a rule wrote to standard input. The one argument is its log.

    Outputs get their real names only when the job has succeeded, so that a crash or a full disk
    leaves nothing that looks finished.
    """
    gc.set_threshold(100_000)  # by default, collecting takes a good part of importing a learner
    call, tracked = (json.loads(line) for line in sys.stdin)
    final = {name: Path(path) for name, path in call["output"].items()}
    partial = {name: path.with_name(f".partial-{path.name}") for name, path in final.items()}
    inputs = {
        name: Path(paths) if isinstance(paths, str) else [Path(path) for path in paths]
        for name, paths in call["input"].items()
    }
    message = None
    try:
        for path in partial.values():
            _remove(path)
        yield Job(
            SimpleNamespace(**inputs),
            SimpleNamespace(**partial),
            tracked["settings"],
            call["threads"],
        )
        for name, path in final.items():
            _remove(path)
            partial[name].replace(path)
    except (InputError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError):
            message = f"while making {next(iter(final.values()))}: {error}"
        with suppress(OSError), open(call["errors"], "a", encoding="utf-8") as errors:
            print(message, file=errors)
    finally:
        for path in partial.values():
            _remove(path)
    with suppress(OSError):
        _log_usage(sys.argv[1])
    leave(message)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def _log_usage(log: str) -> None:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak >> (20 if sys.platform == "darwin" else 10)
    with open(log, "a", encoding="utf-8") as out:
        print(f"\ncpu_seconds={sum(os.times()[:4]):.2f} peak_mb={megabytes}", file=out)
