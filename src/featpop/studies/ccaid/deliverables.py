"""The names of the tables and figures that the CCAID study writes."""

from collections.abc import Iterable

from featpop.report.deliverables import TABLE_INDEXES, Deliverables

TABLES_PER_SPLIT = (
    "sizes",
    "features",
    "binary",
    "multiclass_engine",
    "chain",
    "binary_engine_confusion",
    "multiclass_engine_confusion",
    "chain_confusion",
    "attacks",
    "times",
)


def deliverables(splits: Iterable[str]) -> Deliverables:
    """List the study's files for these splits."""
    split_tables = [f"{split}_{name}" for split in splits for name in TABLES_PER_SPLIT]
    return Deliverables(
        "ccaid",
        tables=["overview", "validation", *split_tables],
        figures=["accuracy", "confusion"],
        other_files=TABLE_INDEXES,
    )
