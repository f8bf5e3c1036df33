"""Build the table of verdicts that `featpop detect` prints and the Python API returns."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featpop.arrays import RowIndices, Scores
from featpop.data.splitting.samples import NORMAL
from featpop.detection.input_rows import InputBatch

VERDICT_COLUMNS = ["score", "verdict", "attack_type", "note"]


def verdicts_of(batch: InputBatch, scores: Scores, types: NDArray[np.object_]) -> pa.Table:
    """Return a table of the `VERDICT_COLUMNS`, with a row for every row of the batch.

    `scores` and `types` are those of the usable rows, as `Detector.judge` returns them. Any other
    row gets a null score and the verdict `unscored`.
    """
    n_rows = len(batch.usable)
    # Taking these indices spreads the usable rows' results over all rows, with nulls in between.
    index_among_usable = pa.array(np.cumsum(batch.usable) - 1, mask=~batch.usable)
    is_flagged = types != NORMAL
    usable_verdicts = pa.array([NORMAL, "attack"]).take(is_flagged.astype(np.int8))
    flagged_rows = np.flatnonzero(batch.usable)[is_flagged]
    rows_with_note = np.flatnonzero(batch.notes != "")
    columns = [
        pa.array(scores).take(index_among_usable),
        usable_verdicts.take(index_among_usable).fill_null("unscored"),
        sparse_text_column(types[is_flagged], flagged_rows, n_rows),
        sparse_text_column(batch.notes[rows_with_note], rows_with_note, n_rows),
    ]
    return pa.table(columns, VERDICT_COLUMNS)


def sparse_text_column(
    texts: NDArray[np.object_] | list[str], rows: RowIndices, n_rows: int
) -> pa.Array:
    """Return a column that has these texts in these rows, and the empty text in all others.

    >>> sparse_text_column(["scan", "flood"], np.array([0, 2]), 4).to_pylist()
    ['scan', '', 'flood', '']
    """
    text_indices = np.zeros(n_rows, np.int32)
    text_indices[rows] = np.arange(len(rows)) + 1
    return pa.array(["", *texts], pa.string()).take(text_indices)
