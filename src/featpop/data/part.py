"""What ingest learned about one file. It travels in the footer of that file's Parquet."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import pyarrow.parquet as pq


@dataclass(frozen=True)
class Part:
    file: str
    bytes: int
    sha256: str
    label: str
    port: str | None
    features: list[str]
    text: list[str]
    """The features that are text, not numbers."""
    constant: dict[str, list[str | float]]
    """The features with one value or none, and that value."""
    decimal: str | None
    left_out: list[str]
    outcomes: dict[str, int]
    """Records by what became of them: `kept`, or why they were dropped."""

    def save(self, writer: pq.ParquetWriter) -> None:
        writer.add_key_value_metadata({"featpop": json.dumps(asdict(self))})

    @classmethod
    def load(cls, path: Path) -> "Part":
        return cls(**json.loads(pq.read_metadata(path).metadata[b"featpop"]))
