"""Fetch a large file: with progress, resuming where a connection broke, and checked."""

import hashlib
from pathlib import Path

import smart_open
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential
from urllib3.exceptions import HTTPError

from featpop.errors import InputError
from featpop.progress import progress

BROKEN = (OSError, HTTPError)
ATTEMPTS = 6


def download(url: str, unfinished: Path, target: Path, *, size: int, sha256: str) -> None:
    """Bytes collect in `unfinished`, which outlives a failure, so that the next run resumes too."""
    name = url.rpartition("/")[2]
    retry = Retrying(
        retry=retry_if_exception_type(BROKEN),
        stop=stop_after_attempt(ATTEMPTS),
        wait=wait_exponential(0.25),
        reraise=True,
    )
    try:
        retry(_append, url, unfinished, size)
    except BROKEN as error:
        raise InputError(f"{name}: the download failed ({error}). Run again to resume.") from error
    with unfinished.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if found != sha256:
        unfinished.unlink()
        raise InputError(
            f"{name}: the download's SHA-256 is {found}, not {sha256}. "
            "Run again, or set another data.mirror."
        )
    unfinished.replace(target)


def _append(url: str, path: Path, size: int) -> None:
    with path.open("ab") as file:
        if file.tell() >= size:
            return
        with (
            smart_open.open(url, "rb", transport_params={"timeout": 60}) as remote,
            progress(path.name, total=size, initial=file.tell(), unit="B", unit_scale=True) as bar,
        ):
            remote.seek(file.tell())
            if remote.response is not None and remote.response.status_code == 200:
                file.truncate(0)  # the server sends the whole file, whatever was asked
            while block := remote.read(1 << 20):
                bar.update(file.write(block))
