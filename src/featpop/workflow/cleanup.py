"""Move and delete outdated result files, and never lose a file of the user's.

A file counts as featpop's only while its path and its content match a job's record. Any other file
is the user's, whatever its name, and so is a result file that the user has edited.

A result file that is about to be replaced first moves to a path with the prefix `outdated-`, so
that it does not pass for a new one if the run fails. A file of the user's in its place moves
to `kept/`.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

from featpop.workflow.records import (
    Record,
    content_hash,
    downstream,
    makers,
    read_records,
    record_path,
    upstream,
)

OUTDATED_PREFIX = "outdated-"
KEPT_FOLDER = "kept"
REPORT = "report.html"


def set_aside_dependents(results: Path, outputs: Collection[str]) -> None:
    """Set aside the result files that become outdated when these outputs are made again.

    Those are the files of the jobs that made the outputs last time, the files of all jobs that
    depend on them, and the report.
    """
    records = read_records(results)
    reports = [record for record in records if REPORT in record.files]
    for record in (*reports, *makers(records, outputs), *downstream(records, outputs)):
        set_aside(results, record)


def set_aside(results: Path, record: Record) -> None:
    """Give the prefix `outdated-` to each result file that is still as this job wrote it."""
    for name, recorded_hash in record.files.items():
        path, outdated = results / name, results / (OUTDATED_PREFIX + name)
        if content_hash(path) != recorded_hash:
            continue
        outdated.parent.mkdir(parents=True, exist_ok=True)
        if outdated.exists():  # That file may be the user's, so ours gives way.
            path.unlink()
        else:
            path.rename(outdated)


def forget(results: Path, record: Record) -> None:
    """Delete a job's record, and those of its result files that were set aside."""
    for name, recorded_hash in record.files.items():
        outdated = results / (OUTDATED_PREFIX + name)
        if content_hash(outdated) == recorded_hash:
            outdated.unlink(missing_ok=True)
    record_path(results, record.outputs[0]).unlink(missing_ok=True)


def remove_unused_results(results: Path, outputs: Collection[str], spared: Iterable[str]) -> None:
    """Delete the result files of all jobs that the job with these outputs does not depend on.

    The last job of a run calls this, to remove the results of studies and steps that have left the
    config. The files under `spared` stay in any case.
    """
    records = read_records(results)
    used = upstream(records, outputs)
    kept_paths = {Path(path).resolve() for path in spared}
    kept_paths |= {(results / name).resolve() for record in used for name in record.files}
    for record in records:
        if record in used:
            continue
        paths = {name: results / name for name in record.files}
        for name, path in paths.items():
            if path.resolve() not in kept_paths and content_hash(path) == record.files[name]:
                path.unlink()
        if not all(path.exists() for path in paths.values()):
            forget(results, record)
    _remove_empty_folders(results, [name for record in records for name in record.files])


def _remove_empty_folders(results: Path, names: Iterable[str]) -> None:
    """Remove the folders that held these result files or their outdated copies, if now empty."""
    folders = {folder.as_posix() for name in names for folder in Path(name).parents[:-1]}
    for folder in sorted(folders, reverse=True):  # A folder comes after its subfolders.
        for prefix in ("", OUTDATED_PREFIX):
            with suppress(OSError):
                (results / (prefix + folder)).rmdir()


def keep_users_file(results: Path, name: str, records: Iterable[Record]) -> bool:
    """Move the file at a result's path into `kept/`, unless a record shows that featpop wrote it.

    Return whether a file was moved. An earlier file in `kept/` is never overwritten.
    """
    file_hash = content_hash(results / name)
    if file_hash is None or any(record.files.get(name) == file_hash for record in records):
        return False
    first_choice = results / KEPT_FOLDER / name
    kept, numbers = first_choice, count(2)
    while kept.exists() and content_hash(kept) != file_hash:
        kept = first_choice.with_stem(f"{first_choice.stem}.{next(numbers)}")
    kept.parent.mkdir(parents=True, exist_ok=True)
    (results / name).replace(kept)
    return True
