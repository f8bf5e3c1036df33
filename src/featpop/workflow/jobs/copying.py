"""Stages that put a file in its place among the results."""

import zipfile
from pathlib import Path

from featpop.errors import InputError


def copy_file(source: Path) -> bytes:
    """Return the content of a working file, to be written as a result file."""
    return source.read_bytes()


def extract_optional_file(archive: Path, name: str) -> bytes:
    """Return one file from a job's archive of optional files, or explain that there is none."""
    with zipfile.ZipFile(archive) as files:
        if name not in files.namelist():
            raise InputError(
                f"This run has no {name}, because its results leave nothing to put there."
                " Run without a target, and see the report for what was found."
            )
        return files.read(name)
