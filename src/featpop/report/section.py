"""Write all that a study shows."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from featpop.report.figures import Drawing, save_figures
from featpop.report.page import Answer, write_section
from featpop.report.table import Table
from featpop.report.writers import write_tables


def publish(
    title: str,
    config: Mapping[str, Any],
    answer: Answer,
    details: Sequence[Table],
    drawings: Iterable[Drawing],
    *,
    tables: Path,
    figures: Path,
    section: Path,
) -> None:
    synthetic = config["data"]["source"] == "demo"
    write_tables(tables, title, [*answer.tables, *details], synthetic)
    write_section(section, answer, save_figures(figures, drawings, synthetic), {title: details})
