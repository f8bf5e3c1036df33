"""Find the raw files of a run, and divide them among the jobs that read them."""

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
"""The folder into which the official files of CSE-CIC-IDS2018 are downloaded."""
JOB_MB = 800
"""About this many MB of raw input go to one ingest job, and to one slab of the store."""
MOST_PIECES = 12
"""The most pieces that a file is cut into, since each piece has to skim the lines before it."""
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip", ".zst", ".parquet", ".xlsx")
COMPRESSION_RATIO = 8
"""A compressed file is assumed to be this many times larger as text."""


@dataclass(frozen=True)
class Input:
    """A raw file, or one piece of a large raw file, which one ingest job reads."""

    path: str
    data: Data
    """The section of the config that the file belongs to: `data`, or one of the `networks`."""
    network: str = ""
    """The name of that network, or the empty text for `data`."""
    test: bool = False
    """Whether it is one of the test files."""
    truth: str | None = None
    """The path of the file that `data.truth` names, if any."""
    incidents: str | None = None
    """The path of the file that `data.incidents` names, if any."""
    piece: Piece = WHOLE

    @property
    def mb(self) -> float:
        """Return about how many MB of text the file or piece holds."""
        return raw_mb(self.path) * self.piece.share

    def pieces(self) -> list["Input"]:
        """Return the pieces into which the file is cut, or only this input if it stays whole.

        Only a large, uncompressed table in a numeric format is cut. A file whose labels come from
        another file stays whole, since matching those labels may need all its rows.
        """
        is_plain_table = Path(self.path).suffix.lower() in (".csv", ".tsv")
        can_be_cut = is_plain_table and self.data.file_format.numeric
        if not can_be_cut or self.truth or self.incidents or self.mb <= JOB_MB:
            return [self]
        # The one extra piece holds no rows, and only hashes the file.
        n_pieces = min(1 + math.ceil(self.mb / JOB_MB), MOST_PIECES)
        n_bytes = round(self.mb * 1e6)
        return [replace(self, piece=Piece(number, n_pieces, n_bytes)) for number in range(n_pieces)]

    @property
    def is_made(self) -> bool:
        """Return whether a Snakemake rule generates or downloads the file."""
        return bool(self.data.source) and not self.test


def find_inputs(config: Config, results: str) -> dict[str, Input]:
    """Return the inputs of all ingest jobs, each by a unique name that can stand in a path.

    Test files come after the other files. `results` is the run's results folder, into which the
    demo's files are generated.
    """
    sections: Mapping[str, Data] = {"": config.data} if config.data else config.networks
    inputs = {}
    network_by_file: dict[Path, str] = {}
    for network, data in sections.items():
        config_key = f"networks.{network}" if network else "data"
        for file_input in _whole_files(config_key, network, data, results):
            # One file may hold several networks if `where` tells them apart.
            if not data.where:
                owner = network_by_file.setdefault(Path(file_input.path).resolve(), network)
                if owner != network:
                    raise InputError(
                        f"{config_key}: {file_input.path} is also a file of another network,"
                        f" {owner!r}. Give each network its own files, or select each network's"
                        " rows with `where`."
                    )
            name = slug(Path(file_input.path).stem, network + file_input.path)
            for piece_input in file_input.pieces():
                number = piece_input.piece.number
                inputs[f"{name}-{number}" if number else name] = piece_input
    return inputs


def slabs(inputs: Mapping[str, Input]) -> list[list[str]]:
    """Group consecutive inputs into slabs of up to `JOB_MB`, and return the names in each slab.

    An input that is larger than that gets a slab of its own. A piece without rows never starts a
    further slab.
    """
    names_by_slab: list[list[str]] = []
    free_mb = 0.0
    for name, raw_input in inputs.items():
        if not names_by_slab or raw_input.mb > max(free_mb, 0):
            names_by_slab.append([])
            free_mb = JOB_MB
        names_by_slab[-1].append(name)
        free_mb -= raw_input.mb
    return names_by_slab


def raw_mb(file: str) -> float:
    """Return about how many MB a file holds as text.

    An official file that is not yet downloaded has its known size, and any other absent file has 0.
    """
    path = Path(file)
    n_bytes = path.stat().st_size if path.exists() else official.BYTES.get(path.name, 0)
    is_compressed = path.suffix.lower() in COMPRESSED_SUFFIXES
    return n_bytes / 1e6 * (COMPRESSION_RATIO if is_compressed else 1)


def stamps(*files: str | None) -> dict[str, str]:
    """Return the size and date of each file by its path, skipping any that is None.

    Snakemake alone would not notice a file that was replaced by an older one.
    """
    statuses = {file: Path(file).stat() for file in files if file}
    return {file: f"{status.st_size} {status.st_mtime_ns}" for file, status in statuses.items()}


def _whole_files(config_key: str, network: str, data: Data, results: str) -> list[Input]:
    """Return an uncut input for each file of one config section, with the test files last."""
    truth = data.truth and find_file(f"{config_key}.truth", data.truth)
    incidents = data.incidents and find_file(f"{config_key}.incidents", data.incidents)
    test_files = find_files(f"{config_key}.test_files", data.test_files)
    training_files = _training_files(config_key, data, results, test_files)
    return [
        Input(file, data, network, test=is_test, truth=truth, incidents=incidents)
        for files, is_test in ((training_files, False), (test_files, True))
        for file in files
    ]


def _training_files(config_key: str, data: Data, results: str, test_files: list[str]) -> list[str]:
    """Return the paths of a section's files to learn from, which need not exist yet."""
    files_by_source = {
        "demo": [f"{results}/data/synthetic-day-{day}.csv" for day in (1, 2, 3)],
        "official": [f"{DOWNLOADS}/{name}" for name in official.BYTES],
        "official-web": [f"{DOWNLOADS}/{name}" for name in official.WEB_FILES],
        None: find_files(f"{config_key}.files", data.files),
    }
    # A pattern under `files` may well match the test files too.
    test_paths = {Path(file).resolve() for file in test_files}
    files = [
        file for file in files_by_source[data.source] if Path(file).resolve() not in test_paths
    ]
    if not files:
        raise InputError(
            f"{config_key}.files: every file is also under {config_key}.test_files, so none is"
            " left to learn from. Add a file that is not a test file."
        )
    return files
