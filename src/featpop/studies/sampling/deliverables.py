"""The names of the tables and figures that the undersampling study writes."""

from collections.abc import Iterable

from featpop.io.names import slug
from featpop.report.deliverables import TABLE_INDEXES, Deliverables
from featpop.studies.sampling.settings import METRICS

UNREACHABLE = "The training rows cannot reach any of the ratios, so there is nothing to show here."


def deliverables(datasets: Iterable[str]) -> Deliverables:
    """List the study's files for these datasets."""
    stems = [slug(dataset) for dataset in datasets]

    def for_each_dataset(*names: str) -> list[str]:
        return [f"{stem}_{name}" for stem in stems for name in names]

    tables = [
        "overview",
        "advice",
        *for_each_dataset(*METRICS, "precision", "recall", "fpr", "comparison"),
    ]
    figures = for_each_dataset("interaction", "boxes")
    # The analysis of variance needs a reachable ratio, and more than one score for a pair.
    anova_tables = for_each_dataset("anova", "tukey_ratios", "tukey_classifiers", "tukey_pairs")
    return Deliverables(
        "sampling",
        tables=tables,
        figures=figures,
        optional_tables=anova_tables,
        other_files=TABLE_INDEXES,
        if_empty=dict.fromkeys([*tables, *figures], UNREACHABLE),
    )
