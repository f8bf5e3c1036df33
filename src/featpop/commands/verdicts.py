"""The CSV that `featpop detect` prints."""

import csv
import io
from collections import Counter
from functools import lru_cache
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featpop.data.sampling import NORMAL
from featpop.models.model import Scores
from featpop.models.rows import Rows
from featpop.report.writers import spreadsheet_text

HEADER = "row,score,verdict,attack_type,note\n"
DIGITS = 9


def verdicts_of(rows: Rows, scores: Scores, types: NDArray[np.object_]) -> pa.Table:
    """Each row's score, verdict, attack_type and note, from the usable rows' scores and types."""
    place = pa.array(np.cumsum(rows.usable) - 1, mask=~rows.usable)
    flagged = types != NORMAL
    verdicts = pa.array([NORMAL, "attack"]).take(flagged.astype(np.int8))
    return pa.table(
        {
            "score": pa.array(scores).take(place),
            "verdict": verdicts.take(place).fill_null("unscored"),
            "attack_type": pa.array(np.where(flagged, types, ""), pa.string())
            .take(place)
            .fill_null(""),
            "note": pa.array(rows.notes, pa.string()),
        }
    )


class VerdictWriter:
    """Arrow joins the lines, since Python would take longer to write them than to score them."""

    def __init__(self, out: TextIO) -> None:
        self._out, self.counts = out, Counter({"attack": 0, NORMAL: 0, "unscored": 0})
        out.write(HEADER)

    def write(self, rows: Rows, scores: Scores, types: NDArray[np.object_]) -> None:
        """The scores and types are those of the usable rows."""
        size, first, flagged = len(rows.usable), self.counts.total() + 1, types != NORMAL
        attacks = int(np.count_nonzero(flagged))
        self.counts.update(attack=attacks, normal=len(types) - attacks, unscored=size - len(types))
        place, special = np.cumsum(rows.usable) - 1, ~rows.usable | (rows.notes != "")
        special[rows.usable] |= flagged
        endings = [
            _ending(types[place[row]] if rows.usable[row] else None, rows.notes[row])
            for row in np.flatnonzero(special).tolist()
        ]
        cells = (
            pa.array(np.arange(first, first + size)).cast(pa.string()),
            _text(scores).take(pa.array(place, mask=~rows.usable)).fill_null(""),
            pa.array([_ending(NORMAL, ""), *endings]).take(np.cumsum(special) * special),
        )
        lines = pa.ListArray.from_arrays([0, size], pc.binary_join_element_wise(*cells, ","))
        self._out.write(pc.binary_join(lines, "")[0].as_py())


def _text(scores: Scores) -> pa.Array:
    """
    >>> _text(np.array([2 / 3, 0.00123456789012, 0, 1])).to_pylist()
    ['0.666666667', '0.00123456789', '0', '1']
    """
    scale = 10 ** (DIGITS - np.ceil(np.log10(np.maximum(scores, 1e-290))))
    return pa.array(np.round(scores * scale) / scale).cast(pa.string())


@lru_cache(maxsize=4096)
def _ending(kind: str | None, note: str) -> str:
    """A line from its verdict on. `kind` is as `Detector.judge` gives it, or None if unscored."""
    verdict = "unscored" if kind is None else NORMAL if kind == NORMAL else "attack"
    named = spreadsheet_text(kind) if kind and kind != NORMAL else ""
    csv.writer(line := io.StringIO(), lineterminator="\n").writerow([verdict, named, note])
    return line.getvalue()
