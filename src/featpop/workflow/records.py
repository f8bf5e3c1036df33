"""Each finished job's record: the recipe that it followed and the result files that it wrote.

The records lie in `results/<name>/records/`, outside the `parts/` folder that users delete to save
disk. They are the only basis on which featpop moves or deletes a file: see
`featpop.workflow.cleanup`.
"""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from featpop.io.names import slug

WORKING_FOLDERS = ("parts", "logs", "records")
"""The folders of a run that hold working files. Every other file of a run is a result file."""


@dataclass(frozen=True)
class Record:
    """What one job did. Its paths are relative to the working directory unless stated otherwise."""

    outputs: list[str]
    """The job's declared outputs. The first one identifies the job."""
    inputs: list[str]
    dependencies: dict[str, Any]
    """The stage, settings, code and watched values, as `Recipe.dependencies` gives them."""
    files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each result file that the job wrote, by its path within the results folder."""
    user_code: dict[str, str] = field(default_factory=dict)
    """The digest of each Python file of the user's that the job ran, by its path."""

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """Read a record. Return None if it is absent or damaged: its job then counts as not run."""
        try:
            return cls(**json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def write(self, results: Path) -> None:
        """Save the record in one step, so that no other job can read half of it."""
        path = record_path(results, self.outputs[0])
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}")
        unfinished.write_text(json.dumps(vars(self)), "utf-8")
        unfinished.replace(path)


def record_path(results: Path, first_output: str) -> Path:
    """Return the path of the record of the job that has this first output."""
    return results / "records" / f"{slug(os.path.relpath(first_output, results))}.json"


def read_records(results: Path) -> list[Record]:
    """Read all records of a results folder."""
    records = map(Record.read, sorted(results.glob("records/*.json")))
    return [record for record in records if record]


def result_name(results: Path, path: str | Path) -> str | None:
    """Return a result file's path within the results folder, or None for any other file.

    >>> results = Path("results/demo")
    >>> result_name(results, "results/demo/report.html")
    'report.html'
    >>> result_name(results, "results/demo/parts/lists.parquet") is None
    True
    """
    if not Path(path).is_relative_to(results):
        return None
    relative = Path(path).relative_to(results)
    return None if relative.parts[0] in WORKING_FOLDERS else relative.as_posix()


def content_hash(path: Path) -> str | None:
    """Return the SHA-256 of a file, or None if there is no such file."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return None


def makers(records: Iterable[Record], paths: Collection[str]) -> list[Record]:
    """Return the records of the jobs that had any of these paths as an output."""
    return [record for record in records if any(path in paths for path in record.outputs)]


def downstream(records: Iterable[Record], paths: Iterable[str]) -> list[Record]:
    """Return the records of the jobs that read these files, directly or through other jobs."""
    return _reachable(records, paths, lambda job: job.inputs, lambda job: job.outputs)


def upstream(records: Iterable[Record], paths: Iterable[str]) -> list[Record]:
    """Return the records of the jobs that wrote these files, and of all that those jobs needed."""
    return _reachable(records, paths, lambda job: job.outputs, lambda job: job.inputs)


def _reachable(
    records: Iterable[Record],
    start: Iterable[str],
    entered_by: Callable[[Record], list[str]],
    left_by: Callable[[Record], list[str]],
) -> list[Record]:
    """Walk the graph of jobs and files in one direction, and return the jobs that are reached."""
    records_by_path = defaultdict(list)
    for record in records:
        for path in entered_by(record):
            records_by_path[path].append(record)
    reached: dict[str, Record] = {}
    pending = list(start)
    while pending:
        for record in records_by_path.pop(pending.pop(), []):
            if record.outputs[0] not in reached:
                reached[record.outputs[0]] = record
                pending += left_by(record)
    return list(reached.values())
