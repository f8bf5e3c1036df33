"""The names of the tables and figures that the benchmark writes."""

from featpop.report.deliverables import METHODS_FILES, TABLE_INDEXES, Deliverables
from featpop.studies.benchmark.settings import METRIC_TITLES

_NEEDS_TWO_SELECTORS = "There is only one selector, so there is nothing to compare it with."

DELIVERABLES = Deliverables(
    "benchmark",
    tables=[
        "overview",
        "ranks",
        "comparison",
        "selectors",
        "networks",
        *METRIC_TITLES,
        "per_class",
    ],
    figures=["critical_difference", "by_size", "confusion"],
    other_files=[*TABLE_INDEXES, *METHODS_FILES],
    if_empty={"comparison": _NEEDS_TWO_SELECTORS, "critical_difference": _NEEDS_TWO_SELECTORS},
)
