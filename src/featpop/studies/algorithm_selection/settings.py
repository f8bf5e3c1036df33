"""The `algorithm_selection` section of the config, and the names of the built-in data sets."""

from typing import Annotated

from pydantic import Field, PositiveInt, field_validator

from featpop.settings import NOT_EMPTY, Names, Section

TARGET = "target"
"""The name, and also the role, of the data set that `data.test_files` make up."""
CANCER = "cancer"
"""The name of scikit-learn's breast cancer data."""
SUBSETS = [f"subset {number}" for number in range(1, 10)]
"""The names of the nine slices of `data.files`."""


class NewTable(Section):
    """A table in a file, for which an algorithm is recommended."""

    file: str
    label: str
    """The column that holds each row's class."""
    drop: Names = []
    """The columns that are not features."""
    first_rows: PositiveInt | None = None
    """Use only this many rows, from the start of the file."""
    complete_rows: bool = False
    """Use only the rows that have no missing number."""


class LabelledTable(NewTable):
    """A table in a file, on which every algorithm is also trained and tested."""

    positive: Annotated[Names, NOT_EMPTY]
    """The labels whose recall counts."""


class AlgorithmSelection(Section):
    """The options of the algorithm selection study."""

    task: str = "classify"
    """The task of the taxonomy for which techniques are chosen."""
    resources: Names = []
    """The resources that you have and that some techniques need, such as `gpu`."""
    taxonomy: str | None = None
    """A file that extends the taxonomy, or replaces its rules of thumb."""
    tables: dict[str, LabelledTable] = {}
    """More data sets for the meta-learner to learn from."""
    new_tables: dict[str, NewTable] = {}
    """Tables to recommend an algorithm for, without training on them."""
    splits: int = Field(default=20, ge=2, le=100)
    """The number of random 80/20 splits of each data set."""
    max_rows: int = Field(default=30_000, ge=100)
    """A data set that is trained on is cut down to this many random rows."""

    @field_validator("tables", "new_tables")
    @classmethod
    def _refuse_built_in_names(cls, tables: dict[str, NewTable]) -> dict[str, NewTable]:
        if taken := sorted({TARGET, CANCER, *SUBSETS} & set(tables)):
            raise ValueError(f"the study has a data set named {taken[0]!r}; choose another name")
        return tables
