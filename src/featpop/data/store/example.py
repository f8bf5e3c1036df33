"""A store of ten made-up rows, on which the examples in the docstrings run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.stage import ingest
from featpop.data.store.assemble import assemble
from featpop.data.store.store import Store

FLOWS = """\
bytes,protocol,label
200,tcp,benign
210,tcp,benign
220,udp,benign
230,udp,benign
240,tcp,benign
250,tcp,benign
40,tcp,scan
44,tcp,scan
9000,udp,flood
9500,udp,flood
"""


@contextmanager
def example_store() -> Iterator[Store]:
    """Yield a temporary store of `FLOWS`: six benign rows, two of a scan and two of a flood."""
    read_settings = ReadSettings.model_validate({"format": "table", "label": "label"})
    with TemporaryDirectory() as folder:
        raw_file = Path(folder, "flows.csv")
        raw_file.write_text(FLOWS, "utf-8")
        ingested_file = Path(folder, "flows.parquet")
        ingest(raw_file, ingested_file, read_settings)
        assemble([ingested_file], [], Path(folder, "store"), read_settings)
        yield Store(Path(folder, "store"))
