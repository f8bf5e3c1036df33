"""What `featpop run` shows: one line of progress by stage, and then the answer or the error.

Snakemake finds a logger plugin by this package's name, and still writes its own log in full.
"""

import shutil
import sys
import time
from collections import Counter
from logging import ERROR, WARNING, LogRecord
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase

QUIET_SECONDS = 30
"""Between lines, where the output is no terminal."""
INTERRUPTION = "Terminating processes on user request"
"""How Snakemake's message on Ctrl-C starts."""
OPTIONAL_FILE_WARNING = "optional_file were not present when the DAG was created"
"""Snakemake warns that a requested optional file exists, since the job before has written it."""


class LogHandler(LogHandlerBase):
    writes_to_stream = has_filter = True
    writes_to_file = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self._planned, self._done, self._running = Counter[str](), Counter[str](), dict[int, str]()
        self._start = self._shown = time.monotonic()
        self._said: dict[str, list[str]] = {
            kind: [] for kind in ("answer", "interruption", "cause", "job", "other")
        }

    def emit(self, record: LogRecord) -> None:
        facts: dict[str, Any] = vars(record)
        match facts.get("featpop") or facts.get("event"):
            case "answer" | "cause" as kind:
                self._said[kind].append(record.getMessage())
            case "run_info":
                self._planned.update(
                    {k: n for k, n in facts["stats"].items() if k not in ("all", "total")}
                )
            case "job_info":
                self._running[facts["jobid"]] = facts["rule_name"]
                self._show()
            case "job_finished":
                self._done[self._running.pop(facts["job_id"], "all")] += 1
                self._show()
            case "job_error":
                logs = ", ".join(facts["log"])
                self._said["job"].append(f"error: {facts['rule_name']} failed. See {logs}")
            case _ if record.getMessage().startswith(INTERRUPTION):
                self._said["interruption"].append("Interrupted. Run the same command to go on.")
            case _ if OPTIONAL_FILE_WARNING in record.getMessage():
                pass
            case _ if record.levelno >= ERROR:
                self._said["other"].append(record.getMessage())
            case _ if record.levelno >= WARNING or record.getMessage().startswith("Nothing to be"):
                self._write(record.getMessage() + "\n")

    def close(self) -> None:
        """Of all the errors, only those that are nearest to the cause."""
        said, self._said = self._said, {kind: [] for kind in self._said}
        errors = said["interruption"] or said["cause"] or said["job"] or said["other"]
        errors = [] if said["answer"] else errors
        self._write("".join(f"{line}\n" for line in dict.fromkeys(errors)))
        sys.stdout.write("".join(f"{line}\n" for line in said["answer"]))

    def _show(self) -> None:
        stages = (s for s in dict.fromkeys(self._running.values()) if s in self._planned)
        now, done = time.monotonic(), (self._done & self._planned).total()
        line = f"{done}/{self._planned.total()} jobs in {now - self._start:.0f} s: " + ", ".join(
            f"{stage} {self._done[stage]}/{self._planned[stage]}" for stage in stages
        )
        if sys.stderr.isatty():
            self._write(line[: shutil.get_terminal_size().columns - 1])
        elif self._running and now - self._shown > QUIET_SECONDS:
            self._shown = now
            self._write(line + "\n")

    def _write(self, text: str) -> None:
        print("\r\x1b[K" * sys.stderr.isatty() + text, end="", file=sys.stderr, flush=True)
