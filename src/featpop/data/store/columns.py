"""Settle the features across files: which there are, and how each is prepared.

Test files have no say, so they change nothing that a model is fitted on.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from featpop.data.ingest.ingested_file import IngestedFile, by_file, joined
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.losses import refuse_empty, unmatched
from featpop.data.ingest.preparation import Feature, Preparation
from featpop.data.ingest.summary import Summary
from featpop.data.store.matrix import Columns
from featpop.errors import InputError, did_you_mean, quoted_list
from featpop.io import limits
from featpop.io.names import by_name, find_column


def settle_columns(
    paths: Sequence[Path],
    test_paths: Sequence[Path],
    read_settings: ReadSettings,
    keep_constant: bool = False,
) -> Columns:
    """Check that the ingested files have rows and agree in their columns, and fit the features."""
    form = read_settings.format
    learned, tested = (
        {path: IngestedFile.load(path) for path in own} for own in (paths, test_paths)
    )
    files = list(map(joined, by_file(learned | tested)))
    for file in files:
        limits.check_labels(file.file, file.label, file.labels)
    refuse_empty({part.file: part for part in files})
    for key, own in (("files", learned), ("test_files", tested)):
        if own and not any(part.outcomes["kept"] for part in own.values()):
            raise InputError(f"data.where: no row of data.{key} has these values.")
    unmatched([part.incidents for part in files])
    _check_columns(files, [form.rename(name) for name in read_settings.drop])
    features, constant = [], []
    for name in by_name(files[0].features):
        summary = Summary()
        for path, part in learned.items():
            stored = part.numbers.get(part.column(name))
            for one in [stored] if stored else _summaries(name, path, part):
                summary.merge(one)
        cells = partial(_cells, name, learned)
        feature = Feature.fit(name, summary, cells, name in form.case_sensitive)
        varies = len(feature.categories or summary.distinct) > 1
        if varies or keep_constant or not form.drop_constant:
            features.append(feature)
        else:
            constant.append(name)
    if not features:
        raise InputError(f"Every feature of {files[0].file} is constant.")
    # Some studies train on test files too, so their new categories stay apart.
    coding = [feature.extended(_cells(feature.name, tested)) for feature in features]
    return Columns(Preparation(features), Preparation(coding), constant)


def _check_columns(parts: Sequence[IngestedFile], drop: Sequence[str]) -> None:
    for part in parts[1:]:
        for one, other in ((parts[0], part), (part, parts[0])):
            names = dict.fromkeys(other.features)
            if extra := [name for name in one.features if not find_column(name, names)]:
                raise InputError(
                    f"{one.file} has features that {other.file} lacks: {quoted_list(extra)}. "
                    "List them under data.drop, or leave a file out."
                )
    left_out = {name for part in parts for name in part.left_out}
    for name in drop:
        if not find_column(name, left_out):
            hint = did_you_mean(name, parts[0].features)
            raise InputError(f"data.drop: no file has a column {name!r} to drop; {hint}")


def _cells(name: str, parts: Mapping[Path, IngestedFile]) -> Iterator[pa.Array]:
    for path, part in parts.items():
        for batch in pq.ParquetFile(path).iter_batches(1 << 20, columns=[part.column(name)]):
            yield batch.column(0)


def _summaries(name: str, path: Path, part: IngestedFile) -> Iterator[Summary]:
    """Summarise a column that is text in this file: over all files it may be numeric."""
    return (Summary.of(cells, part.decimal or ".") for cells in _cells(name, {path: part}))
