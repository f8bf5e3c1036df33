"""The names of the tables and figures that the algorithm selection study writes."""

from featpop.report.deliverables import TABLE_INDEXES, Deliverables

DELIVERABLES = Deliverables(
    "algorithm_selection",
    tables=[
        "overview",
        "recall",
        "techniques",
        "efficiency",
        "comparison",
        "sources",
        "observed_recall",
        "false_alarms",
        "meta_features",
    ],
    figures=["recall"],
    optional_tables=["new_tables"],
    other_files=TABLE_INDEXES,
)
