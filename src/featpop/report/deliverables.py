"""The tables and figures that one job writes, as far as the config alone determines them.

Snakemake must know a job's outputs before any data is read. Each study therefore lists its files in
a `Deliverables`, from which the rule declares them, and against which the job is checked.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

TABLE_FORMATS = ("csv", "md", "tex")
"""The suffixes of the files in which every table is written."""
TABLE_INDEXES = ("tables/index.md", "tables/all.tex")
"""The files that gather all tables of a study, by their paths within its folder."""
METHODS_FILES = ("methods.tex", "methods.txt", "references.bib")
"""The files that hold a study's methods paragraph and its references."""


@dataclass(frozen=True)
class Deliverables:
    """The names of a job's tables and figures, which are the stems of their files."""

    study: str
    """The name of the study, which is also that of its folder within the results folder."""
    tables: Sequence[str] = ()
    figures: Sequence[str] = ()
    optional_tables: Sequence[str] = ()
    """The tables that only some data gives rise to. They have no file otherwise."""
    other_files: Sequence[str] = ()
    """Further files, by their paths within the study's folder."""
    if_empty: Mapping[str, str] = field(default_factory=dict)
    """The sentence that takes the place of a table or figure for which there is nothing to show."""
    other_jobs_tables: Sequence[str] = ()
    """The tables that this job shows in the report and the index, but that another job writes."""

    def table_files(self, names: Iterable[str]) -> list[str]:
        """Return the paths of these tables in every format, within the results folder."""
        return [
            f"{self.study}/tables/{name}.{suffix}" for name in names for suffix in TABLE_FORMATS
        ]

    def figure_file(self, name: str) -> str:
        """Return the path of a figure within the results folder."""
        return f"{self.study}/figures/{name}.pdf"


def reproduction_deliverables(study: str) -> Deliverables:
    """List the table of the paper's claims, which only a run on the paper's data has."""
    return Deliverables(study, optional_tables=["reproduction"])


def caption_file(file: str) -> str:
    """Return the path of the caption that `snakemake --report` shows with a table or figure.

    >>> caption_file("popularity/tables/performance.tex")
    'records/captions/popularity/tables/performance.rst'
    """
    return f"records/captions/{file.rpartition('.')[0]}.rst"
