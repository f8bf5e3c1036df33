"""Check the rows of a pipe as they arrive, since a pipe may never reach the checks at its end."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from featpop.arrays import Mask
from featpop.data.ingest.cleaning import Outcome
from featpop.data.ingest.preparation import Preparation
from featpop.detection.detector import Detector
from featpop.detection.input_rows import NOTE_PREFIXES, InputBatch
from featpop.errors import InputError, quoted_list
from featpop.io.pipe import SEND_THE_HEADER

FITTING_ROWS = 10
"""The number of rows after which a pipe's assumed columns are accepted or refused for good."""
UNSCORED_RUN = 10
"""A warning is printed whenever this many rows in succession could not be scored."""


def with_fitting_columns(
    batches: Iterable[InputBatch], detector: Detector, preparation: Preparation, path: Path
) -> Iterator[InputBatch]:
    """Pass on the batches of a pipe that has no header, unless they misfit its assumed columns.

    A feature misfits if most of its values are unlike all its training values. One odd row proves
    little, so batches are held back while a feature misfits, until there are `FITTING_ROWS` rows.
    The batches hold the features of `preparation`, which are all or some of the detector's.
    """
    batches = iter(batches)
    held_batches = []
    n_rows = 0
    n_values = np.zeros(len(preparation.features), int)
    n_unlike = np.zeros_like(n_values)
    for batch in batches:
        held_batches.append(batch)
        has_value = ~batch.is_empty | batch.is_word
        n_rows += int(has_value.any(axis=1).sum())
        n_values += has_value.sum(axis=0)
        n_unlike += (has_value & _unlike_training(batch, detector, preparation)).sum(axis=0)
        # A column that is mostly empty says too little to count.
        misfits = 2 * n_unlike > np.maximum(n_values, n_rows / 2)
        if not misfits.any():
            yield from held_batches
            held_batches = []
        if n_rows >= FITTING_ROWS:
            break
    if held_batches:
        names = np.array(preparation.names)[misfits].tolist()
        raise InputError(
            f"{path} has no header, and its columns seem to be in another order: most values in"
            f" the place of {quoted_list(names)} are unlike any in training. {SEND_THE_HEADER}"
        )
    yield from batches


def _unlike_training(batch: InputBatch, detector: Detector, preparation: Preparation) -> Mask:
    """Return which cells are unlike the training values of their feature, as rows x features.

    These are words among numbers, numbers outside the range of training, fractions among whole
    numbers, and categories that seem to belong to another column.
    """
    columns = [detector.preparation.names.index(name) for name in preparation.names]
    deciles = detector.reference.edges[columns]
    values = batch.values.astype(np.float32)
    is_outside = (values < deciles[:, 0]) | (values > deciles[:, -1])
    is_new_fraction = (deciles % 1 == 0).all(axis=1) & (values % 1 > 0)
    is_unlike: Mask = batch.is_word | is_outside | is_new_fraction

    # Real traffic often has new categories, so being new is not enough.
    all_categories = {
        category
        for feature in detector.preparation.features
        for category in feature.categories or ()
    }
    is_unseen = preparation.unseen(batch.values)
    for column, feature in enumerate(preparation.features):
        if feature.categories is not None:
            known_kinds = {_has_letter(category) for category in feature.categories if category}
            cells = batch.columns[feature.name].fill_null("").to_pylist()
            is_foreign = np.array(
                [cell in all_categories or _has_letter(cell) not in known_kinds for cell in cells],
                bool,
            )
            is_unlike[:, column] = is_unseen[:, column] & is_foreign
    return is_unlike


def _has_letter(text: str) -> bool:
    """Return whether a text has a letter, which tells a word from a number or an IPv4 address."""
    return any(map(str.isalpha, text))


def with_warnings(
    batches: Iterable[InputBatch], preparation: Preparation, path: Path
) -> Iterator[InputBatch]:
    """Pass on the batches of a pipe, and warn at once of rows that may keep an alert from coming.

    Alerts show no note on any row, so each kind of note is printed when it first occurs. Each long
    run of unscored rows gets a warning too, because an earlier row may have had the same note.
    """
    printed_notes = {""}
    rows_before = 0
    run_length = 0
    for batch in batches:
        notes = _notes_for_alerts(batch, preparation)
        for row in np.flatnonzero(notes != "").tolist():
            if notes[row] not in printed_notes:
                printed_notes.add(notes[row])
                state = "is doubtful" if batch.usable[row] else "cannot be scored"
                _warn(f"{path}, row {rows_before + row + 1:,} {state} ({notes[row]}).")
        for row in np.flatnonzero(batch.usable | (notes != "")).tolist():
            run_length = 0 if batch.usable[row] else run_length + 1
            if run_length == UNSCORED_RUN:
                _warn(
                    f"{path}, row {rows_before + row + 1:,}: none of the last {UNSCORED_RUN} rows"
                    f" could be scored ({notes[row]}). No alert can come while that lasts. If the"
                    " log's columns have changed, send its new header or restore their names."
                )
        rows_before += len(notes)
        yield batch


def _notes_for_alerts(batch: InputBatch, preparation: Preparation) -> NDArray[np.object_]:
    """Return each row's note, with what alerts lack in it, and without the notes of the filter."""
    notes = batch.notes.copy()
    for cells in (*batch.hosts, batch.time_cells):
        is_missing = np.asarray(pc.is_null(cells))
        notes[batch.usable & is_missing] = "it lacks an address or its time, which alerts need"
    for row in np.flatnonzero(~batch.usable).tolist():
        if notes[row].startswith(NOTE_PREFIXES[Outcome.OUTSIDE_THE_FILTER]):
            notes[row] = ""
        elif notes[row] in (str(Outcome.BLANK), "every value is missing"):
            notes[row] = f"it has no value for {quoted_list(preparation.names)}"
        elif notes[row] == str(Outcome.REPEATED_HEADER):
            notes[row] = ""
    return notes


def _warn(text: str) -> None:
    """Print a warning to standard error."""
    print(f"warning: {text}", file=sys.stderr)
