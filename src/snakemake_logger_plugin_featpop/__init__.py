"""The display of `featpop run`: one line of progress, and then the answer or the error.

Snakemake finds a logger plugin by the name of this package, and still writes its own log in full.
"""

import shutil
import sys
import time
from collections import Counter, defaultdict
from logging import ERROR, WARNING, LogRecord
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase

QUIET_SECONDS = 30
"""The least time between two lines of progress, if the output is not a terminal."""
INTERRUPTION = "Terminating processes on user request"
"""How Snakemake's message on Ctrl-C starts."""
OPTIONAL_FILE_WARNING = "optional_file were not present when the DAG was created"
"""Snakemake warns that a requested optional file exists, since the job before has written it."""
ERROR_KINDS = ("interruption", "cause", "failed_job", "snakemake_error")
"""The kinds of error message, starting with the kind that is nearest to the root cause."""
CLEAR_LINE = "\r\x1b[K"
"""The control sequence that erases a terminal's current line."""


class LogHandler(LogHandlerBase):
    """Shows progress and warnings at once, and holds back the answer and errors until the end."""

    # Snakemake reads these flags to set up the handler.
    writes_to_stream = True
    has_filter = True
    writes_to_file = False
    has_formatter = False
    needs_rulegraph = False

    def __post_init__(self) -> None:
        self._planned_jobs: Counter[str] = Counter()  # Both counters are keyed by Snakemake rule.
        self._finished_jobs: Counter[str] = Counter()
        self._rule_by_running_job: dict[int, str] = {}
        self._start_time = time.monotonic()
        self._last_line_time = self._start_time
        self._messages_by_kind: defaultdict[str, list[str]] = defaultdict(list)

    def emit(self, record: LogRecord) -> None:
        """Handle one of Snakemake's log records: count a job, or show or hold back a message."""
        fields: dict[str, Any] = vars(record)
        # The workflow marks its own messages with the field `featpop`.
        match fields.get("featpop") or fields.get("event"):
            case "answer" | "cause" as kind:
                self._messages_by_kind[kind].append(record.getMessage())
            case "run_info":
                for rule, jobs in fields["stats"].items():
                    if rule not in ("all", "total"):
                        self._planned_jobs[rule] += jobs
            case "job_info":
                self._rule_by_running_job[fields["jobid"]] = fields["rule_name"]
                self._show_progress()
            case "job_finished":
                rule = self._rule_by_running_job.pop(fields["job_id"], "all")
                self._finished_jobs[rule] += 1
                self._show_progress()
            case "job_error":
                logs = ", ".join(fields["log"])
                message = f"error: {fields['rule_name']} failed. See {logs}"
                self._messages_by_kind["failed_job"].append(message)
            case _:
                self._handle_message(record.getMessage(), record.levelno)

    def close(self) -> None:
        """Print the answer to standard output if there is one, and the root-cause errors if not.

        The root-cause errors are the messages of the first of `ERROR_KINDS` that has any. Later
        kinds are mostly Snakemake's response to those.
        """
        # The messages are cleared, so that a second call prints nothing.
        messages = self._messages_by_kind
        self._messages_by_kind = defaultdict(list)
        errors: list[str] = []
        if not messages["answer"]:
            errors = next((messages[kind] for kind in ERROR_KINDS if messages[kind]), [])
        self._write("".join(f"{line}\n" for line in dict.fromkeys(errors)))
        sys.stdout.write("".join(f"{line}\n" for line in messages["answer"]))

    def _handle_message(self, message: str, level: int) -> None:
        """Hold back an interruption or an error, show a warning, and ignore most other messages."""
        if message.startswith(INTERRUPTION):
            notice = "Interrupted. Run the same command to go on."
            self._messages_by_kind["interruption"].append(notice)
        elif OPTIONAL_FILE_WARNING in message:
            return
        elif level >= ERROR:
            self._messages_by_kind["snakemake_error"].append(message)
        elif level >= WARNING or message.startswith("Nothing to be"):
            self._write(message + "\n")

    def _show_progress(self) -> None:
        """Redraw the line of progress on a terminal. Elsewhere, print a new line now and then."""
        now = time.monotonic()
        line = self._progress_line(seconds=now - self._start_time)
        if sys.stderr.isatty():
            self._write(line[: shutil.get_terminal_size().columns - 1])
        elif self._rule_by_running_job and now - self._last_line_time > QUIET_SECONDS:
            self._last_line_time = now
            self._write(line + "\n")

    def _progress_line(self, seconds: float) -> str:
        """Return the numbers of finished and planned jobs, in total and for each running rule."""
        planned, finished = self._planned_jobs, self._finished_jobs
        running_rules = dict.fromkeys(self._rule_by_running_job.values())
        by_rule = ", ".join(
            f"{rule} {finished[rule]}/{planned[rule]}" for rule in running_rules if rule in planned
        )
        finished_as_planned = (finished & planned).total()
        return f"{finished_as_planned}/{planned.total()} jobs in {seconds:.0f} s: {by_rule}"

    def _write(self, text: str) -> None:
        """Write to standard error. On a terminal, the text replaces the line of progress."""
        if sys.stderr.isatty():
            text = CLEAR_LINE + text
        print(text, end="", file=sys.stderr, flush=True)
