"""Limits that lie well above real use. Past them, input is refused before it fills the memory."""

from collections.abc import Sized

from featpop.errors import InputError

COLUMNS = 10_000
LINE_BYTES = 1 << 20
CATEGORIES = 100_000
"""Distinct values in one text column of one file."""
LABELS = 1_000


def check_labels(file: object, column: str | None, labels: Sized) -> None:
    if len(labels) > LABELS:
        raise InputError(
            f"{file}: {column!r} has more than the limit of {LABELS:,} labels. Is it the right"
            " data.label (or --label)?"
        )
