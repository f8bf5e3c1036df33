"""Import the libraries once for all local jobs, most of which take less time than that does.

A server that lives as long as Snakemake imports what each job needs, and forks a process to run it.
The job's own command, `scripts/run_stage.py`, only hands its arguments over, and waits.
"""

import atexit
import gc
import json
import marshal
import multiprocessing
import os
import select
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

ADDRESS = "FEATPOP_FORKS"
"""The environment variable that holds the server's socket."""
SAFE_TO_FORK = ("featpop", "pandas", "pyarrow", "sklearn", "catboost")
"""A user's own module may start threads, so each job imports that for itself."""
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}
KEEP_FREED_MEMORY = {
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
}
"""Else glibc hands each small model's memory back to the system, and the next one pays for it."""


def start(python: list[str]) -> None:
    """Start the server with this interpreter. It ends with the calling process."""
    if sys.platform != "linux":  # macOS's own libraries do not survive a fork
        return
    folder = TemporaryDirectory()  # which only its owner can enter
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := os.path.join(folder.name, "forks"))
        listener.listen(1024)
        server = subprocess.Popen(
            [*python, "-m", __name__, str(listener.fileno())],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            env=KEEP_FREED_MEMORY | os.environ | ONE_THREAD,
        )
        os.environ[ADDRESS] = address
        atexit.register(folder.cleanup)
        atexit.register(server.communicate)


def _serve(listener: socket.socket) -> None:
    gc.set_threshold(100_000)
    # Standard input closes when Snakemake ends, in whatever way.
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
        with listener.accept()[0] as command, command.makefile("rb") as stream:
            _, (log,), *_ = socket.recv_fds(command, 1, 1)
            request = marshal.load(stream)
            with suppress(Exception):  # the job then meets the same error, and logs it
                _import_for(json.loads(Path(request["argv"][1]).read_bytes()))
            gc.freeze()
            arguments = listener, command, log, request
            multiprocessing.get_context("fork").Process(target=_run, args=arguments).start()
            os.close(log)


def _import_for(recipe: dict[str, Any]) -> None:
    stage = recipe["stage"].rpartition(".")[0]
    for module in ("featpop.workflow.job", "pandas", "pyarrow.dataset", stage, *recipe["uses"]):
        if module.partition(".")[0] in SAFE_TO_FORK:
            import_module(module)
    if "kernel" in recipe["inputs"]:
        import_module("featpop.evaluation.scoring").compile_kernel()  # which is in the cache by now


def _run(
    listener: socket.socket, command: socket.socket, log: int, request: dict[str, Any]
) -> None:
    from featpop.workflow import job

    def end_with_command() -> None:
        command.recv(1)
        os.kill(os.getpid(), signal.SIGTERM)

    listener.close()
    threading.Thread(target=end_with_command, daemon=True).start()
    for stream in (sys.stdout, sys.stderr):
        os.dup2(log, stream.fileno())
    sys.argv = request["argv"]
    os.environ.update(request["environ"])
    try:
        job.main()
    except BaseException as end:
        command.sendall(b"done" if isinstance(end, SystemExit) and not end.code else b"failed")
        raise


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
