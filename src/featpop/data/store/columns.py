"""Decide from all ingested files which features there are, and how each is prepared.

Test files do not influence these decisions, so they change nothing that a model is fitted on.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from featpop.data.ingest.ingested_file import IngestedFile, merge_pieces, pieces_by_raw_file
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.losses import check_incidents, refuse_empty_files
from featpop.data.ingest.preparation import Feature, Preparation
from featpop.data.ingest.summary import Summary
from featpop.data.store.matrix import Columns
from featpop.errors import InputError, did_you_mean, quoted_list
from featpop.io import limits
from featpop.io.names import by_name, find_column

BATCH_ROWS = 1 << 20
"""The number of cells of one column that are read at once."""


def settle_columns(
    paths: Sequence[Path],
    test_paths: Sequence[Path],
    read_settings: ReadSettings,
    keep_constant: bool = False,
) -> Columns:
    """Check that the ingested files have rows and agree in their columns, and fit the features.

    `paths` are the ingested training files, and `test_paths` the ingested test files. A feature
    that is constant in the training files is left out, unless `keep_constant` or the format keeps
    it.
    """
    file_format = read_settings.format
    training_files = {path: IngestedFile.load(path) for path in paths}
    test_files = {path: IngestedFile.load(path) for path in test_paths}
    raw_files = [merge_pieces(pieces) for pieces in pieces_by_raw_file(training_files | test_files)]

    for raw_file in raw_files:
        limits.check_labels(raw_file.file, raw_file.label, raw_file.labels)
    refuse_empty_files({raw_file.file: raw_file for raw_file in raw_files})
    _check_filter_keeps_rows("files", training_files)
    _check_filter_keeps_rows("test_files", test_files)
    check_incidents([raw_file.incidents for raw_file in raw_files])
    for raw_file in raw_files[1:]:
        _check_no_extra_features(raw_files[0], raw_file)
        _check_no_extra_features(raw_file, raw_files[0])
    _check_dropped_columns(raw_files, [file_format.rename(name) for name in read_settings.drop])

    features = []
    constant_names = []
    for name in by_name(raw_files[0].features):
        summary = _summarise(name, training_files)
        read_cells = partial(_read_cells, name, training_files)
        feature = Feature.fit(name, summary, read_cells, name in file_format.case_sensitive)
        varies = len(feature.categories or summary.distinct) > 1
        if varies or keep_constant or not file_format.drop_constant:
            features.append(feature)
        else:
            constant_names.append(name)
    if not features:
        raise InputError(
            f"Every feature of {raw_files[0].file} is constant, so a model can learn nothing from"
            " it. Check data.files, data.drop and data.where."
        )
    # Some studies train on test files too, so each of their new categories gets a code of its own.
    extended = [feature.extended(_read_cells(feature.name, test_files)) for feature in features]
    return Columns(
        preparation=Preparation(features), coding=Preparation(extended), constant=constant_names
    )


def _check_filter_keeps_rows(config_key: str, files: Mapping[Path, IngestedFile]) -> None:
    """Raise an `InputError` if `data.where` has dropped every row of all these files."""
    if files and not any(ingested.outcomes["kept"] for ingested in files.values()):
        raise InputError(
            f"data.where: no row of data.{config_key} has these values. Correct the values, or"
            " choose other files."
        )


def _check_no_extra_features(raw_file: IngestedFile, reference: IngestedFile) -> None:
    """Raise an `InputError` if the first file has a feature that the second one lacks."""
    reference_features = dict.fromkeys(reference.features)
    extra = [name for name in raw_file.features if not find_column(name, reference_features)]
    if extra:
        raise InputError(
            f"{raw_file.file} has features that {reference.file} lacks: {quoted_list(extra)}. "
            "List them under data.drop, or leave a file out."
        )


def _check_dropped_columns(raw_files: Sequence[IngestedFile], drop: Sequence[str]) -> None:
    """Raise an `InputError` for a name in `drop` that no file has, since it may be misspelt."""
    left_out = {name for raw_file in raw_files for name in raw_file.left_out}
    for name in drop:
        if not find_column(name, left_out):
            hint = did_you_mean(name, raw_files[0].features)
            raise InputError(f"data.drop: no file has a column {name!r} to drop; {hint}")


def _summarise(feature: str, files: Mapping[Path, IngestedFile]) -> Summary:
    """Return the summary of a feature over all these files."""
    summary = Summary()
    for path, ingested in files.items():
        stored_summary = ingested.numbers.get(ingested.column(feature))
        if stored_summary:
            summary.merge(stored_summary)
        else:
            # The column is text in this file, but over all files it may still be numeric.
            for cells in _read_cells(feature, {path: ingested}):
                summary.merge(Summary.from_cells(cells, ingested.decimal or "."))
    return summary


def _read_cells(feature: str, files: Mapping[Path, IngestedFile]) -> Iterator[pa.Array]:
    """Yield a feature's cells in these files, batch by batch."""
    for path, ingested in files.items():
        column = ingested.column(feature)
        for batch in pq.ParquetFile(path).iter_batches(BATCH_ROWS, columns=[column]):
            yield batch.column(0)
