"""The names of the tables and figures that the study across networks writes."""

from featpop.report.deliverables import TABLE_INDEXES, Deliverables

DELIVERABLES = Deliverables(
    "transfer",
    tables=["overview", "transfer", "features", "attacks_all", "attacks_shortlist"],
    figures=["labels"],
    other_files=TABLE_INDEXES,
    if_empty={"attacks_shortlist": "There is no shortlist to test, as no feature was chosen."},
)
