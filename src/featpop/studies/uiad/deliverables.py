"""The names of the tables and figures that the UIAD study writes."""

from featpop.report.deliverables import TABLE_INDEXES, Deliverables

DELIVERABLES = Deliverables(
    "uiad",
    tables=["overview", "evaluation", "sizes", "features", "choices", "attacks", "runs"],
    figures=["rates"],
    other_files=TABLE_INDEXES,
    if_empty={"attacks": "The test rows hold no attack."},
)
