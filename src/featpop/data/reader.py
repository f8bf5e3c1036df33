"""The one reader: a file's header, then its cells in batches, not yet interpreted."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyarrow import csv as arrow_csv

from featpop.errors import InputError

BLOCK_BYTES = 4 << 20


@dataclass(frozen=True)
class Source:
    path: Path
    header: list[str]

    def batches(self) -> Iterator[tuple[int, list[pa.Array]]]:
        """Yield the line number of a batch's first row, and its columns. Empty cells are null."""
        names = [str(at) for at in range(len(self.header))]
        ragged = []

        def refuse(row: arrow_csv.InvalidRow) -> str:
            ragged.append(row)
            return "error"

        line = 2
        try:
            for batch in arrow_csv.open_csv(
                self.path,
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=BLOCK_BYTES, column_names=names, skip_rows=1
                ),
                arrow_csv.ParseOptions(ignore_empty_lines=False, invalid_row_handler=refuse),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            ):
                yield line, batch.columns
                line += batch.num_rows
        except pa.ArrowInvalid as error:
            if not ragged:
                raise InputError(f"{self.path}: {error}") from error
            raise InputError(
                f"{self.path}, line {ragged[0].number}: {ragged[0].actual_columns} fields, but the "
                f"header has {len(names)}. Mend or delete the line; is the file cut short?"
            ) from error


def open_source(path: Path) -> Source:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(1 << 16).lstrip()
    if not head:
        raise InputError(f"{path} is empty.")
    if head.startswith("version https://git-lfs"):
        raise InputError(f"{path} is a Git LFS pointer, not the data. Fetch it: git lfs pull")
    if head[:14].lower().startswith(("<!doctype", "<html", "<?xml")):
        raise InputError(f"{path} is an HTML or XML page, not the data. Download it again.")
    return Source(path, [name.strip() for name in next(csv.reader(head.splitlines()))])
