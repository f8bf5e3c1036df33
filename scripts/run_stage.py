"""Every rule's command: `run_stage.py RECIPE NAME=OUTPUT...`. A job's log starts with its own.

It hands the job to the server of `featpop.workflow.forks`, and exits as the job does. Where no
server is named, as on a cluster or by hand, it runs the job itself. It starts once for every job,
so it imports as little as it can.
"""

import marshal
import os
import socket
import sys

with socket.socket(socket.AF_UNIX) as server:
    if (address := os.getenv("FEATPOP_FORKS")) and not server.connect_ex(address):
        socket.send_fds(server, [b"\n"], [sys.stdout.fileno()])
        server.sendall(marshal.dumps({"argv": sys.argv, "environ": dict(os.environ)}))
        ends: dict[bytes, int | str] = {b"done": 0, b"failed": 1}
        killed = "error: the job was killed, perhaps for lack of memory."
        sys.exit(ends.get(server.makefile("rb").read(), killed))

from featpop.workflow import job

job.main()
