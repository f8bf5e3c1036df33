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
    """The path of the table's file, which is read in the format `table`."""
    label: str
    """The column that holds each row's class."""
    drop: Names = []
    """The columns to exclude from the features."""
    first_rows: PositiveInt | None = None
    """The number of rows to use, from the start of the file. By default, all are used."""
    complete_rows: bool = False
    """Whether to use only the rows in which no number is missing."""


class LabelledTable(NewTable):
    """A table in a file, on which every algorithm is also trained and tested."""

    positive: Annotated[Names, NOT_EMPTY]
    """The labels of the positive class, on which recall is measured."""


class AlgorithmSelection(Section):
    """The options of the algorithm selection study."""

    task: str = "classify"
    """The task for which an algorithm is recommended.

    It must be one of the tasks of the taxonomy, which maps each task to the techniques that suit
    it.
    """
    resources: Names = []
    """The resources that you have, such as `gpu`.

    A technique that needs any other resource is not considered.
    """
    taxonomy: str | None = None
    """The path of a YAML file that extends the taxonomy, or replaces its rules of thumb."""
    tables: dict[str, LabelledTable] = {}
    """Further data sets from which the study learns which algorithm suits which data.

    Each entry maps a name of your choice to the description of a table.
    """
    new_tables: dict[str, NewTable] = {}
    """The tables for which you want a recommendation, without training on them.

    Each entry maps a name of your choice to the description of a table.
    """
    splits: int = Field(default=20, ge=2, le=100)
    """The number of stratified random splits of each data set into 80% training and 20% test rows.
    """
    max_rows: int = Field(default=30_000, ge=100)
    """The largest number of rows to use of each data set on which algorithms are trained.

    A larger data set is reduced to a random sample of this size.
    """

    @field_validator("tables", "new_tables")
    @classmethod
    def _refuse_built_in_names(cls, tables: dict[str, NewTable]) -> dict[str, NewTable]:
        if taken := sorted({TARGET, CANCER, *SUBSETS} & set(tables)):
            raise ValueError(f"the study has a data set named {taken[0]!r}; choose another name")
        return tables
