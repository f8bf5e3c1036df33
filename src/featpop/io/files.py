"""Opening a file, whatever it is packed in."""

import csv
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from featpop.errors import InputError, quoted_list

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}


@contextmanager
def opened(path: Path) -> Iterator[io.BufferedReader]:
    """The file's bytes, unpacked. A spreadsheet comes as CSV."""
    with readable(path), _unpacked(path) as stream:
        yield io.BufferedReader(stream)


@contextmanager
def readable(path: Path) -> Iterator[None]:
    """Turn a library's complaint about a damaged file into one line that names the file."""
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
        raise InputError(f"{path} cannot be read: {' '.join(str(error).split())[:200]}") from error


def _unpacked(path: Path) -> Any:
    suffix = path.suffix.lower()
    if suffix in SPREADSHEETS:
        return io.BytesIO(_sheet_as_csv(path).encode())
    if suffix == ".xz":
        return lzma.open(path)
    if suffix in _CODECS:
        return pa.input_stream(path, compression=_CODECS[suffix])
    if suffix != ".zip":
        return path.open("rb", buffering=0)
    with zipfile.ZipFile(path) as archive:
        members = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if len(members) != 1:
            raise InputError(f"{path} holds {len(members)} files. Unpack it, and list the tables.")
        return archive.open(members[0])


def _sheet_as_csv(path: Path) -> str:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
                for name in book.sheet_names
            }
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a spreadsheet: {error}") from None
    fill_missing = {name: rows for name, rows in sheets.items() if rows}
    if len(fill_missing) > 1:
        raise InputError(
            f"{path} has the sheets {quoted_list(fill_missing)}. Save the table's as CSV."
        )
    text = io.StringIO()
    for rows in fill_missing.values():
        # A sheet holds every number as a float, also a heading, a label or a port.
        csv.writer(text).writerows(
            [int(c) if isinstance(c, float) and c.is_integer() else c for c in row] for row in rows
        )
    return text.getvalue()
