"""The command of every rule: `run_stage.py RECIPE`. A job's log starts with its own command.

It hands the job to the fork server of `featpop.workflow.jobs.forks`, and exits as the job does.
Where there is no server, as on a cluster or by hand, it runs the job itself. It starts once for
every job, so it imports as little as it can.
"""

import marshal
import os
import socket
import sys

EXIT_STATUS: dict[bytes, int | str] = {b"done": 0, b"failed": 1}
KILLED = (
    "error: the job was killed, perhaps for lack of memory. Any error of the fork server is in"
    " logs/fork_server.log, and FEATPOP_FORK_SERVER=off runs each job without that server."
)

try:
    with socket.socket(socket.AF_UNIX) as server:
        if (address := os.getenv("FEATPOP_FORK_SOCKET")) and not server.connect_ex(address):
            socket.send_fds(server, [b"\n"], [sys.stdout.fileno()])
            server.sendall(marshal.dumps({"argv": sys.argv, "environ": dict(os.environ)}))
            sys.exit(EXIT_STATUS.get(server.makefile("rb").read(), KILLED))

    from featpop.workflow.jobs import runner as job

    job.main()
except KeyboardInterrupt:
    sys.exit("Interrupted.")
