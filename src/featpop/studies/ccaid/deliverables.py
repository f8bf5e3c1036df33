"""The tables and figures of the study."""

from collections.abc import Iterable

from featpop.report.deliverables import TABLE_INDEXES, Deliverables

TABLES_OF_A_SPLIT = (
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
    tables = [f"{split}_{name}" for split in splits for name in TABLES_OF_A_SPLIT]
    return Deliverables(
        "ccaid",
        tables=["overview", "validation", *tables],
        figures=["accuracy", "confusion"],
        optional_tables=["published"],
        other_files=TABLE_INDEXES,
    )
