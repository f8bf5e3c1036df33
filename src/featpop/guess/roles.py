"""The roles that a column can have."""

from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    """What a column is to a study. Only features reach a model."""

    LABEL = "label"
    OTHER_LABEL = "other label"
    ADDRESS = "address"
    PORT = "port"
    TIME = "time"
    IDENTIFIER = "identifier"
    UNUSED = "unused"
    """A column that is left out for another reason, such as that its numbers are damaged."""
    FEATURE = "feature"


@dataclass(frozen=True)
class ColumnRole:
    """The role of one column, and why it has that role."""

    role: Role
    reason: str
    """A clause about the column, such as `its values are dates or times`."""
    in_doubt: bool = False
    """Whether it is a feature that may be no measurement, which only the user can decide."""


def doubt(reason: str) -> ColumnRole:
    """Return the role of a column that stays a feature, although this reason speaks against it."""
    return ColumnRole(Role.FEATURE, reason, in_doubt=True)


def doubt_warning(column: str, reason: str) -> str:
    """Return the warning about a feature that is in doubt."""
    return (
        f"{column!r} is used as a feature, but {reason}. List it under data.keep if it is a"
        " measurement, or else under data.drop."
    )
