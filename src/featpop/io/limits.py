"""Limits on the size of the input.

They lie well above real use. Input that exceeds one is refused before it can fill the memory.
"""

from collections.abc import Sized

from featpop.errors import InputError

COLUMNS = 10_000
"""The most columns that a file may have."""
LINE_BYTES = 1 << 20
"""The most bytes that one line of text may have."""
CATEGORIES = 100_000
"""The most distinct values that one text column of one file may have."""
LABELS = 1_000
"""The most distinct labels that one file may have."""


def check_labels(file: object, column: str | None, labels: Sized) -> None:
    """Raise an `InputError` if a file's label column has too many distinct labels."""
    if len(labels) > LABELS:
        raise InputError(
            f"{file}: the column {column!r} has more than the limit of {LABELS:,} labels. If it is"
            " not the label column, name the right one with data.label (or --label)."
        )
