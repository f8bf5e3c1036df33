"""Fetch a large file: with progress, resuming where a connection broke, and checked."""

import hashlib
import os
import re
from pathlib import Path
from time import sleep

import requests

from featpop.errors import InputError
from featpop.io.sources import official
from featpop.progress import progress

ATTEMPTS = 6
"""Failures in a row, with no byte gained, at which a download gives up."""

_TRANSIENT_STATUSES = {408, 425, 429, 500, 502, 503, 504}
_BROKEN = (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError)


class _Transient(Exception):
    """A failure that another attempt may not meet."""


class _Permanent(Exception):
    """A failure that asking the same server again would repeat."""


def download(url: str, unfinished: Path, target: Path, *, size: int, sha256: str) -> None:
    """Bytes collect in `unfinished`, which outlives a failure, so that the next run resumes too."""
    name = url.rpartition("/")[2]
    failures = 0
    while (held := _size(unfinished)) < size:
        try:
            if not (held and _fetch_rest(url, unfinished, size)):
                _fetch_whole(url, unfinished, size, sha256)
        except (_Transient, *_BROKEN) as error:
            failures = 0 if _size(unfinished) > held else failures + 1
            if failures == ATTEMPTS:
                raise InputError(
                    f"{name}: the download failed ({error}). Run again to resume."
                ) from error
            sleep(0.25 * 2**failures)
        except (_Permanent, requests.RequestException) as error:
            raise InputError(
                f"{name}: the download failed ({error}). Check {url}, or set another data.mirror."
            ) from error
    if (found := _sha256(unfinished)) != sha256:
        unfinished.unlink()
        raise InputError(
            f"{name}: the download's SHA-256 is {found}, not {sha256}. "
            "Run again, or set another data.mirror."
        )
    unfinished.replace(target)


def _fetch_rest(url: str, unfinished: Path, size: int) -> bool:
    """Append the bytes that come next. False if the server does not send that range."""
    held = _size(unfinished)
    with _get(url, {"Range": f"bytes={held}-"}) as response:
        if response.status_code == requests.codes.range_not_satisfiable:
            return False
        _check_status(response)
        sent = re.fullmatch(
            rf"bytes {held}-(\d+)/(?:{size}|\*)", response.headers.get("Content-Range", "")
        )
        if response.status_code != 206 or not sent or _compressed(response):
            return False
        end = int(sent[1]) + 1
        if not held < end <= size or _length(response) not in (None, end - held):
            return False
        _append(response, unfinished, size)
    if _size(unfinished) != end:  # the body ended in good order, but is not the range it claimed
        os.truncate(unfinished, held)
        return False
    return True


def _fetch_whole(url: str, unfinished: Path, size: int, sha256: str) -> None:
    with _get(url, {}) as response:
        _check_status(response)
        if (length := _length(response)) not in (None, size):
            raise _Permanent(f"the server offers {length:,} bytes, not {size:,}")
        if length and not _size(unfinished):
            _append(response, unfinished, size)
            _check_complete(unfinished, size)
            return
        # The body may be an error page or break off, so it replaces nothing until it is checked.
        spare = unfinished.with_name(f"{unfinished.name}.whole")
        try:
            spare.write_bytes(b"")
            _append(response, spare, size)
            _check_complete(spare, size)
            if (found := _sha256(spare)) != sha256:
                raise _Permanent(f"its SHA-256 is {found}, not {sha256}")
            spare.replace(unfinished)
        finally:
            spare.unlink(missing_ok=True)


def _get(url: str, headers: dict[str, str]) -> requests.Response:
    # Lengths and ranges of a compressed response do not count the file's bytes.
    headers = headers | {"Accept-Encoding": "identity"}
    return requests.get(url, headers=headers, stream=True, timeout=60)


def _check_status(response: requests.Response) -> None:
    if (status := response.status_code) not in (200, 206):
        failure = _Transient if status in _TRANSIENT_STATUSES else _Permanent
        raise failure(f"{status} {response.reason}")


def _check_complete(path: Path, size: int) -> None:
    if _size(path) < size:
        raise _Transient(f"the server sent {_size(path):,} of {size:,} bytes")


def _compressed(response: requests.Response) -> bool:
    return response.headers.get("Content-Encoding", "identity") != "identity"


def _length(response: requests.Response) -> int | None:
    """How many of the file's bytes the response announces, if it does."""
    length = response.headers.get("Content-Length", "")
    return int(length) if length.isdecimal() and not _compressed(response) else None


def _append(response: requests.Response, path: Path, size: int) -> None:
    with (
        path.open("ab") as file,
        progress(path.name, total=size, initial=file.tell(), unit="B", unit_scale=True) as bar,
    ):
        for block in response.iter_content(1 << 16):
            bar.update(file.write(block))
            if file.tell() > size:  # a body of unknown length must not fill the disk
                break


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def download_official(name: str, file: Path, mirror: str | None = None) -> None:
    """One of the files of CSE-CIC-IDS2018."""
    url, unfinished = f"{(mirror or official.ADDRESS).rstrip('/')}/{name}", f"{name}.unfinished"
    size, sha256 = official.BYTES[name], official.SHA256[name]
    download(url, file.with_name(unfinished), file, size=size, sha256=sha256)
