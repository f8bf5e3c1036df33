"""The `algorithm_selection` section of the config."""

from typing import Annotated

from pydantic import Field, PositiveInt, field_validator

from featpop.settings import NOT_EMPTY, Names, Section

TARGET, CANCER = "target", "cancer"
SUBSETS = [f"subset {number}" for number in range(1, 10)]


class NewTable(Section):
    file: str
    label: str
    drop: Names = []
    first_rows: PositiveInt | None = None
    """Use only this many rows."""
    complete_rows: bool = False
    """Use only the rows that have no missing number."""


class LabelledTable(NewTable):
    positive: Annotated[Names, NOT_EMPTY]
    """The labels whose recall counts."""


class AlgorithmSelection(Section):
    task: str = "classify"
    resources: Names = []
    """What you have of the things that techniques need."""
    taxonomy: str | None = None
    """A file that extends the taxonomy, or replaces its rules of thumb."""
    tables: dict[str, LabelledTable] = {}
    """More data sets for the meta-learner to learn from."""
    new_tables: dict[str, NewTable] = {}
    """Tables to recommend an algorithm for, without training on them."""
    splits: int = Field(default=20, ge=2, le=100)
    max_rows: int = Field(default=30_000, ge=100)
    """The most rows of a data set that is trained on."""

    @field_validator("tables", "new_tables")
    @classmethod
    def _own_names(cls, tables: dict[str, NewTable]) -> dict[str, NewTable]:
        if taken := sorted({TARGET, CANCER, *SUBSETS} & set(tables)):
            raise ValueError(f"the study has a data set named {taken[0]!r}; choose another name")
        return tables
