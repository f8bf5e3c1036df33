"""A view of one split's results, from which the sentences, tables and figures are made."""

from collections.abc import Iterable

import pandas as pd

from featpop.data.splitting.samples import NORMAL
from featpop.report.results import Results


class SplitResults(Results):
    """The study's results. Narrow them with `only(split=...)` before using what is added here."""

    @property
    def split(self) -> str:
        """The name of the split, which is `official` or `paper`."""
        return self.narrowed["split"]

    @property
    def title(self) -> str:
        """The words by which the report calls the split."""
        return "the test files" if self.split == "official" else "the paper's split"

    @property
    def selected_features(self) -> list[str]:
        """The features that HEFSM selected on the split's training rows."""
        return list(self.table("rankings", selected=True)["feature"].unique())

    def binary_rates(self, feature_set: str = "selected") -> pd.Series:
        """Return the binary engine's rates, such as `accuracy` and `recall`."""
        return self.table("evaluation", classifier="binary_engine", features=feature_set).iloc[0]

    def multiclass_rates(self) -> pd.DataFrame:
        """Return the multi-class engine's rates on the selected features, in a row per category."""
        return self.table("categories", classifier="multiclass_engine", features="selected")

    def counts(self, engine: str) -> pd.DataFrame:
        """Return an engine's counts of verdicts by label, on the selected features."""
        return self.table("counts", classifier=engine, features="selected")

    def confusion_matrix(self, engine: str) -> pd.DataFrame:
        """Return an engine's counts with a row for each category and a column for each verdict.

        The counts are those on the selected features.
        """
        matrix = self.counts(engine).pivot_table(
            values="rows", index="category", columns="verdict", aggfunc="sum", fill_value=0
        )
        verdicts = set(matrix.columns)
        if engine != "binary_engine":
            verdicts |= set(matrix.index)  # A category needs a column even if it is never named.
        return matrix.reindex(
            index=_normal_first(matrix.index), columns=_normal_first(verdicts), fill_value=0
        )


def _normal_first(names: Iterable[str]) -> list[str]:
    """Sort categories or verdicts by name, but put `normal` first."""
    return sorted(names, key=lambda name: (name != NORMAL, name))
