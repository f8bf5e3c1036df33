"""The tidy results that follow from the counts of verdicts, and views of them."""

import numpy as np
import pandas as pd

from featpop.data.splitting.samples import NORMAL
from featpop.evaluation.confusion import Confusion
from featpop.evaluation.verdicts import rates
from featpop.report.results import Results
from featpop.studies.ccaid.splits import UNNAMED

TRIAL = ["split", "classifier", "features"]
NAMING = ("multiclass_engine", "chain")
NSL_KDD_ROWS = 148_517


def publish_results(
    counted: pd.DataFrame,
    rows: pd.DataFrame,
    ranked: pd.DataFrame,
    validated: pd.DataFrame,
    judged: pd.DataFrame,
) -> dict[str, pd.DataFrame]:
    found = {"counts": counted, "rankings": ranked, "validation": validated, "verdicts": judged}
    return found | {
        "evaluation": evaluation(counted),
        "categories": categories(counted),
        "sizes": sizes(rows),
    }


def evaluation(counts: pd.DataFrame) -> pd.DataFrame:
    """Attack against normal. The multi-class engine sees only attacks, so it has no such rates."""
    return rates(counts[~counts["classifier"].isin(NAMING)], TRIAL)


def categories(counts: pd.DataFrame) -> pd.DataFrame:
    """Each category against the rest, where a verdict is right only if it names the category."""
    found = []
    for trial, own in counts[counts["classifier"].isin(NAMING)].groupby(TRIAL, sort=False):
        for category in sorted(set(own["category"]) - {UNNAMED}):
            real, said = own["category"] == category, own["verdict"] == category
            confusion = Confusion.of(real, said, own["rows"])
            found.append(
                dict(zip(TRIAL, trial, strict=True)) | {"category": category} | confusion.rates()
            )
    return pd.DataFrame(found)


def right(counts: pd.DataFrame) -> float:
    """Of the rows that have a category, the share that get it as their verdict."""
    own = counts[counts["category"] != UNNAMED]
    return (
        np.average(own["verdict"] == own["category"], weights=own["rows"]) if len(own) else np.nan
    )


def sizes(rows: pd.DataFrame) -> pd.DataFrame:
    """By split, part and category: the sampled `rows`, and in `of` the rows before sampling."""
    groups = rows.groupby(["split", "part", "category"], as_index=False)["weight"]
    return groups.agg(rows="size", of=lambda weights: round(weights.sum())).astype({"of": int})


class SplitResults(Results):
    """Narrowed by `only(split=...)`."""

    @property
    def split(self) -> str:
        return self.narrowed["split"]

    @property
    def title(self) -> str:
        return "the test files" if self.split == "official" else "the paper's split"

    @property
    def selected(self) -> list[str]:
        return list(self.table("rankings", selected=True)["feature"].unique())

    def binary(self, features: str = "selected") -> pd.Series:
        return self.table("evaluation", classifier="binary_engine", features=features).iloc[0]

    def counts(self, classifier: str, features: str = "selected") -> pd.DataFrame:
        return self.table("counts", classifier=classifier, features=features)

    def average(self, rate: str) -> float:
        """Of the multi-class engine, over the categories."""
        own = self.table("categories", classifier="multiclass_engine", features="selected")
        return own[rate].mean()

    def matrix(self, classifier: str) -> pd.DataFrame:
        """Categories x verdicts, on the selected features."""
        counts = self.counts(classifier)
        table = counts.pivot_table("rows", "category", "verdict", "sum", fill_value=0)
        real, said = list(table.index), list(table.columns)
        if classifier != "binary_engine":
            said = list({*real, *said})
        real, said = (sorted(own, key=lambda n: (n != NORMAL, n)) for own in (real, said))
        return table.reindex(real, columns=said, fill_value=0)
