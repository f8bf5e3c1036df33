"""The raw files of a run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from featpop.config import Config, Data, find_file, find_files
from featpop.errors import InputError
from featpop.io.names import slug
from featpop.io.pieces import WHOLE, Piece
from featpop.io.sources import official

DOWNLOADS = "downloads/ids2018"
JOB_MB = 400
"""About so much raw input goes to one job of ingest, and to one slab of the matrix."""
MOST_PIECES = 12
"""Of one file. Each piece has to skim the lines before it."""


@dataclass(frozen=True)
class Input:
    path: str
    data: Data
    network: str = ""
    test: bool = False
    truth: str | None = None
    incidents: str | None = None
    piece: Piece = WHOLE

    @property
    def mb(self) -> float:
        return raw_mb(self.path) * self.piece.share

    def pieces(self) -> list["Input"]:
        """Itself, or the pieces of a large table. Labels from elsewhere may need the whole file."""
        is_cut = (
            Path(self.path).suffix.lower() in (".csv", ".tsv") and self.data.file_format.numeric
        )
        if not is_cut or self.truth or self.incidents or self.mb <= JOB_MB:
            return [self]
        count = min(1 + math.ceil(self.mb / JOB_MB), MOST_PIECES)
        size = round(self.mb * 1e6)
        return [replace(self, piece=Piece(number, count, size)) for number in range(count)]

    @property
    def is_made(self) -> bool:
        """Whether a rule writes or fetches it."""
        return bool(self.data.source) and not self.test


def find_inputs(config: Config, results: str) -> dict[str, Input]:
    """Each by a name that can stand in a path. Those that are held out come last."""
    sections: Mapping[str, Data] = {"": config.data} if config.data else config.networks
    found, networks = {}, dict[Path, str]()
    for network, data in sections.items():
        key = f"networks.{network}" if network else "data"
        truth = data.truth and find_file(f"{key}.truth", data.truth)
        incidents = data.incidents and find_file(f"{key}.incidents", data.incidents)
        for test, files in enumerate(_files(key, data, results)):
            for file in files:
                # One file may hold several networks, which `where` tells apart.
                if not data.where and networks.setdefault(Path(file).resolve(), network) != network:
                    raise InputError(f"{key}: {file} is also a file of another network.")
                name = slug(Path(file).stem, network + file)
                for own in Input(file, data, network, bool(test), truth, incidents).pieces():
                    found[f"{name}-{own.piece.number}" if own.piece.number else name] = own
    return found


def slabs(inputs: Mapping[str, Input]) -> list[list[str]]:
    """The inputs' names, in runs that each make one slab of the matrix."""
    found: list[list[str]] = []
    room = 0.0
    for name, own in inputs.items():
        if not found or own.mb > max(room, 0):
            found, room = [*found, []], JOB_MB
        found[-1].append(name)
        room -= own.mb
    return found


def _files(key: str, data: Data, results: str) -> tuple[list[str], list[str]]:
    """The files to learn from, and those held out."""
    held_out = find_files(f"{key}.test_files", data.test_files)
    files = {
        "demo": [f"{results}/data/synthetic-day-{day}.csv" for day in (1, 2, 3)],
        "official": [f"{DOWNLOADS}/{name}" for name in official.BYTES],
        None: find_files(f"{key}.files", data.files),
    }[data.source]
    # A pattern may well match the test files too.
    tests = {Path(file).resolve() for file in held_out}
    if not (files := [file for file in files if Path(file).resolve() not in tests]):
        raise InputError("data.files: every file is also under data.test_files.")
    return files, held_out


def raw_mb(file: str) -> float:
    """A file's size as text, roughly."""
    path = Path(file)
    size = path.stat().st_size if path.exists() else official.BYTES.get(path.name, 0)
    is_packed = path.suffix.lower() in (".gz", ".bz2", ".xz", ".zip", ".zst", ".parquet", ".xlsx")
    return size / 1e6 * (8 if is_packed else 1)


def stamps(*files: str | None) -> dict[str, str]:
    """Return the size and date of each file by its path, skipping any that is None.

    Snakemake alone would not notice a file that was replaced by an older one.
    """
    statuses = {file: Path(file).stat() for file in files if file}
    return {file: f"{status.st_size} {status.st_mtime_ns}" for file, status in statuses.items()}
