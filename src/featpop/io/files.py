"""Open a file as a stream of bytes, even if it is compressed or a spreadsheet."""

import csv
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from featpop.errors import InputError, quoted_list

SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_ARROW_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}


@contextmanager
def opened(path: Path) -> Iterator[io.BufferedReader]:
    """Open a file to read its bytes, and unpack them as the file's suffix requires.

    A spreadsheet is converted to CSV. A failure to read the file raises an `InputError`.
    """
    with explaining_read_errors(path), _open_unpacked(path) as stream:
        yield io.BufferedReader(stream)


@contextmanager
def explaining_read_errors(path: Path) -> Iterator[None]:
    """Turn a library's error about a damaged file into a one-line `InputError` that names it."""
    try:
        yield
    except (
        OSError,
        EOFError,
        pa.ArrowException,
        lzma.LZMAError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path} cannot be read: {cause}") from error


def _open_unpacked(path: Path) -> Any:
    """Return a binary stream of the file's unpacked content."""
    suffix = path.suffix.lower()
    if suffix in SPREADSHEET_SUFFIXES:
        return io.BytesIO(_spreadsheet_as_csv(path).encode())
    if suffix == ".xz":
        return lzma.open(path)
    if suffix == ".zip":
        return _open_only_member(path)
    if suffix in _ARROW_CODECS:
        return pa.input_stream(path, compression=_ARROW_CODECS[suffix])
    return path.open("rb", buffering=0)


def _open_only_member(path: Path) -> IO[bytes]:
    """Open the one file in a ZIP archive, not counting folders and the metadata that macOS adds."""
    with zipfile.ZipFile(path) as archive:
        members = [
            name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name
        ]
        if len(members) != 1:
            raise InputError(
                f"{path} holds {len(members)} files, but an archive must hold exactly one. Unpack"
                " it, and name the tables themselves."
            )
        return archive.open(members[0])


def _spreadsheet_as_csv(path: Path) -> str:
    """Return the one sheet that is not empty as CSV, and refuse a workbook with several."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
                for name in book.sheet_names
            }
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a spreadsheet: {error}") from None
    filled_sheets = {name: rows for name, rows in sheets.items() if rows}
    if len(filled_sheets) > 1:
        raise InputError(
            f"{path} has several sheets: {quoted_list(filled_sheets)}. Save the sheet that holds"
            " the table as CSV."
        )
    text = io.StringIO()
    writer = csv.writer(text)
    for row in next(iter(filled_sheets.values()), []):
        # A sheet holds every number as a float, even a heading, a label or a port.
        writer.writerow(
            [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        )
    return text.getvalue()
