"""Download a large file with a progress bar, resume it after a failure, and check its hash."""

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
"""A download gives up after this many attempts in a row that have gained no byte."""

_TRANSIENT_STATUSES = {408, 425, 429, 500, 502, 503, 504}
_CONNECTION_ERRORS = (
    requests.ConnectionError,
    requests.Timeout,
    requests.exceptions.ChunkedEncodingError,
)


class _TransientError(Exception):
    """A failure that may not recur in another attempt."""


class _PermanentError(Exception):
    """A failure that would recur if the same server were asked again."""


def download_official(name: str, file: Path, mirror: str | None = None) -> None:
    """Download the official file of CSE-CIC-IDS2018 with this name, and save it as `file`.

    `mirror` is the URL of a folder to use in place of the publisher's.
    """
    folder_url = (mirror or official.ADDRESS).rstrip("/")
    download(
        f"{folder_url}/{name}",
        unfinished=file.with_name(f"{name}.unfinished"),
        target=file,
        size=official.BYTES[name],
        sha256=official.SHA256[name],
    )


def download(url: str, unfinished: Path, target: Path, *, size: int, sha256: str) -> None:
    """Download a file of a known size and hash to `target`, or raise an `InputError`.

    The bytes collect in the file `unfinished`. It stays if the transfer fails, so that the next run
    can resume it, but it is deleted if its hash turns out wrong.
    """
    name = url.rpartition("/")[2]
    failures = 0
    while (bytes_held := _file_size(unfinished)) < size:
        try:
            has_resumed = bytes_held > 0 and _fetch_rest(url, unfinished, size)
            if not has_resumed:
                _fetch_whole(url, unfinished, size, sha256)
        except (_TransientError, *_CONNECTION_ERRORS) as error:
            failures = 0 if _file_size(unfinished) > bytes_held else failures + 1
            if failures == ATTEMPTS:
                raise InputError(
                    f"{name}: the download failed ({error}). Run again to resume."
                ) from error
            sleep(0.25 * 2**failures)
        except (_PermanentError, requests.RequestException) as error:
            raise InputError(
                f"{name}: the download failed ({error}). Check {url}, or set another data.mirror."
            ) from error
    actual_sha256 = _file_sha256(unfinished)
    if actual_sha256 != sha256:
        unfinished.unlink()
        raise InputError(
            f"{name}: the download's SHA-256 is {actual_sha256}, not {sha256}. "
            "Run again, or set another data.mirror."
        )
    unfinished.replace(target)


def _fetch_rest(url: str, unfinished: Path, size: int) -> bool:
    """Append the bytes that come next. Return False if the server does not send that range."""
    bytes_held = _file_size(unfinished)
    with _get(url, {"Range": f"bytes={bytes_held}-"}) as response:
        if response.status_code == requests.codes.range_not_satisfiable:
            return False
        _check_status(response)
        end = _end_of_range(response, bytes_held, size)
        if end is None:
            return False
        _append_body(response, unfinished, size)
    if _file_size(unfinished) != end:
        # The body ended without an error, but it is not the range that it claimed to be.
        os.truncate(unfinished, bytes_held)
        return False
    return True


def _end_of_range(response: requests.Response, start: int, size: int) -> int | None:
    """Return the offset after the range that a response announces.

    Return None unless that is an uncompressed range, from `start` on, of a file of this size.
    """
    content_range = response.headers.get("Content-Range", "")
    match = re.fullmatch(rf"bytes {start}-(\d+)/(?:{size}|\*)", content_range)
    is_partial = response.status_code == requests.codes.partial_content
    if not is_partial or not match or _is_compressed(response):
        return None
    end = int(match[1]) + 1
    if start < end <= size and _announced_length(response) in (None, end - start):
        return end
    return None


def _fetch_whole(url: str, unfinished: Path, size: int, sha256: str) -> None:
    """Fetch the file from its start, without losing the bytes held so far if that fails."""
    with _get(url, {}) as response:
        _check_status(response)
        length = _announced_length(response)
        if length not in (None, size):
            raise _PermanentError(f"the server offers {length:,} bytes, not {size:,}")
        if length and not _file_size(unfinished):
            _append_body(response, unfinished, size)
            _check_complete(unfinished, size)
            return
        # The body may be an error page or break off, so it replaces nothing until it is checked.
        unchecked = unfinished.with_name(f"{unfinished.name}.whole")
        try:
            unchecked.write_bytes(b"")
            _append_body(response, unchecked, size)
            _check_complete(unchecked, size)
            actual_sha256 = _file_sha256(unchecked)
            if actual_sha256 != sha256:
                raise _PermanentError(f"its SHA-256 is {actual_sha256}, not {sha256}")
            unchecked.replace(unfinished)
        finally:
            unchecked.unlink(missing_ok=True)


def _get(url: str, headers: dict[str, str]) -> requests.Response:
    """Start a GET request, and ask the server not to compress its response."""
    # The lengths and ranges of a compressed response do not count the file's bytes.
    headers = headers | {"Accept-Encoding": "identity"}
    return requests.get(url, headers=headers, stream=True, timeout=60)


def _check_status(response: requests.Response) -> None:
    """Raise a transient or a permanent error unless the response carries content."""
    status = response.status_code
    if status not in (requests.codes.ok, requests.codes.partial_content):
        error_class = _TransientError if status in _TRANSIENT_STATUSES else _PermanentError
        raise error_class(f"{status} {response.reason}")


def _check_complete(path: Path, size: int) -> None:
    if _file_size(path) < size:
        raise _TransientError(f"the server sent {_file_size(path):,} of {size:,} bytes")


def _is_compressed(response: requests.Response) -> bool:
    return response.headers.get("Content-Encoding", "identity") != "identity"


def _announced_length(response: requests.Response) -> int | None:
    """Return how many of the file's bytes the response announces, or None if that is unknown."""
    length = response.headers.get("Content-Length", "")
    return int(length) if length.isdecimal() and not _is_compressed(response) else None


def _append_body(response: requests.Response, path: Path, size: int) -> None:
    """Append a response's body to a file, and stop once the file is larger than `size`."""
    with (
        path.open("ab") as file,
        progress(path.name, total=size, initial=file.tell(), unit="B", unit_scale=True) as bar,
    ):
        for block in response.iter_content(1 << 16):
            bar.update(file.write(block))
            if file.tell() > size:  # A body of unknown length must not fill the disk.
                break


def _file_size(path: Path) -> int:
    """Return a file's size in bytes, or 0 if it does not exist."""
    return path.stat().st_size if path.exists() else 0


def _file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
