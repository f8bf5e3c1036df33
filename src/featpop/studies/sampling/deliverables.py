"""The tables and figures of the study."""

from collections.abc import Iterable

from featpop.io.names import slug
from featpop.report.deliverables import TABLE_INDEXES, Deliverables
from featpop.studies.sampling.settings import METRICS

UNREACHABLE = "The training rows cannot reach any of the ratios, so there is nothing to show here."


def deliverables(datasets: Iterable[str]) -> Deliverables:
    """List the study's files for these datasets."""
    stems = list(map(slug, datasets))

    def for_each_dataset(*names: str) -> list[str]:
        return [f"{stem}_{name}" for stem in stems for name in names]

    tables = ["advice", *for_each_dataset(*METRICS, "precision", "recall", "fpr", "comparison")]
    figures = for_each_dataset("interaction", "boxes")
    return Deliverables(
        "sampling",
        tables,
        figures,
        # The analysis of variance needs two classifiers and two ratios that can be reached.
        for_each_dataset("anova", "tukey_ratios", "tukey_classifiers", "tukey_pairs"),
        TABLE_INDEXES,
        if_empty=dict.fromkeys([*tables, *figures], UNREACHABLE),
    )
