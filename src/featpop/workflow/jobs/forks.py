"""The fork server, which imports the libraries once for all local jobs.

Most jobs take less time than importing their libraries does. So a server that lives as long as
Snakemake imports what each job needs, and forks a process to run the job. The job's own command,
`scripts/run_stage.py`, only hands its arguments to the server and waits.
"""

import atexit
import fcntl
import gc
import marshal
import multiprocessing
import os
import select
import signal
import socket
import subprocess
import sys
import traceback
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from featpop.garbage import collect_garbage_less_often
from featpop.workflow.recipes import Recipe

SWITCH = "FEATPOP_FORK_SERVER"
"""The environment variable that turns the server off when it is `off`, `0`, `no` or `false`."""
ADDRESS = "FEATPOP_FORK_SOCKET"
"""The environment variable that holds the path of the server's socket."""
SAFE_TO_FORK = ("featpop", "pandas", "pyarrow", "sklearn", "catboost")
"""The packages that the server imports. Others may start threads, so each job imports those."""
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}
MALLOC_SETTINGS = {
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
    "GLIBC_TUNABLES": "glibc.malloc.mxfast=0",
}
"""The settings of glibc's allocator for fitting thousands of small models.

By default, it returns each model's memory to the system, and keeps merging its lists of small free
blocks. Both slow the next model.
"""

_start_was_tried = False


def start(python: list[str], log: Path) -> None:
    """Start the server with this interpreter, unless it is turned off or was started before.

    The server and its jobs end with the calling process. If it cannot start, the log says why, and
    each job runs by itself.
    """
    global _start_was_tried
    if _start_was_tried:
        return
    _start_was_tried = True
    os.environ.pop(ADDRESS, None)  # An enclosing workflow's server has another working directory.
    is_off = os.getenv(SWITCH, "").lower() in ("off", "0", "no", "false")
    if is_off or sys.platform != "linux":  # The system libraries of macOS do not survive a fork.
        return
    log.parent.mkdir(parents=True, exist_ok=True)
    folder = TemporaryDirectory()  # Only its owner can enter it.
    address = os.path.join(folder.name, "forks")
    with log.open("w") as errors, socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(address)
        except OSError as error:
            print(f"The fork server cannot listen at {address}: {error}", file=errors)
            return
        listener.listen(1024)
        server = subprocess.Popen(
            [*python, "-m", __name__, str(listener.fileno())],
            stdin=subprocess.PIPE,
            stdout=errors,
            stderr=errors,
            pass_fds=[listener.fileno()],
            env=MALLOC_SETTINGS | os.environ | ONE_THREAD,
            process_group=0,
        )
    os.environ[ADDRESS] = address
    atexit.register(folder.cleanup)
    atexit.register(server.wait)
    atexit.register(server.terminate)  # Exit handlers run in reverse order.


def _end_when_closed(descriptor: int, owner: int) -> None:
    """Have the kernel end a process, or a group if `owner` is negative, when a peer goes away.

    The signal SIGIO is fatal by default, so this also works in the middle of native code.
    """
    fcntl.fcntl(descriptor, fcntl.F_SETOWN, owner)
    fcntl.fcntl(descriptor, fcntl.F_SETFL, fcntl.fcntl(descriptor, fcntl.F_GETFL) | os.O_ASYNC)
    if select.select([descriptor], [], [], 0)[0]:  # The peer was gone already.
        os.kill(owner, signal.SIGIO)


def _serve(listener: socket.socket) -> None:
    collect_garbage_less_often()
    # Standard input closes when Snakemake ends, even if it is killed.
    _end_when_closed(sys.stdin.fileno(), owner=-os.getpgid(0))
    # On a normal exit the server waits for its forks, so that their CPU time is counted.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    while True:
        with listener.accept()[0] as command, command.makefile("rb") as stream:
            try:
                _, (log,), *_ = socket.recv_fds(command, 1, 1)
                request = marshal.load(stream)
            except (OSError, ValueError, EOFError):  # The command was ended while it connected.
                continue
            try:
                _import_for(Recipe.read(request["argv"][1]))
            except Exception:  # The job will meet the same error, and fail with it.
                traceback.print_exc()
            gc.freeze()
            arguments = listener, command, log, request
            multiprocessing.get_context("fork").Process(target=_run, args=arguments).start()
            os.close(log)


def _import_for(recipe: Recipe) -> None:
    stage_module = recipe.stage.rpartition(".")[0]
    for module in (
        "featpop.workflow.jobs.runner",
        "pandas",
        "pyarrow.dataset",
        stage_module,
        *recipe.uses,
    ):
        if module.partition(".")[0] in SAFE_TO_FORK:
            import_module(module)
    if any(path.endswith("/kernel.done") for path in recipe.input_paths):
        # The compiled kernel is in Numba's cache by now, so this only loads it.
        import_module("featpop.evaluation.scoring").compile_kernel()


def _run(
    listener: socket.socket, command: socket.socket, log: int, request: dict[str, Any]
) -> None:
    """Run a job in the forked process, with the log and the environment of its command."""
    from featpop.workflow.jobs import runner as job

    listener.close()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _end_when_closed(command.fileno(), owner=os.getpid())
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
