"""All that a study shows, as a stage returns it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from featpop.report.citations import methods_files
from featpop.report.page import Answer, Picture, section
from featpop.report.results import Results
from featpop.report.table import Table
from featpop.report.writers import table_files

if TYPE_CHECKING:
    from featpop.report.figures import Drawing


def publish(
    results: Results,
    title: str,
    answer: Answer | None = None,
    details: Sequence[Table] | Mapping[str, Sequence[Table]] = (),
    drawings: "Iterable[Drawing] | None" = None,
    methods: str = "",
) -> dict[str, Any]:
    """The study's `section` of the report, and the `files` of its tables and figures.

    `details` are further tables for the end of the page: a list, or a dict by heading.
    `methods` is a paragraph for a paper, as `featpop.report.citations` takes it.
    """
    groups = details if isinstance(details, Mapping) else {title: details}
    files: dict[str, bytes] = {}
    pictures: list[Picture] = []
    if answer:
        # In the index, the paper's own tables come first.
        tables = [*(table for group in reversed([*groups.values()]) for table in group)]
        tables = [*tables, *answer.tables] if len(groups) > 1 else [*answer.tables, *tables]
        texts = table_files(title, tables, results.synthetic, results.study)
        files |= {f"{results.study}/tables/{name}": text.encode() for name, text in texts.items()}
    if methods:
        files |= {
            f"{results.study}/{n}": text.encode() for n, text in methods_files(methods).items()
        }
    if drawings is not None:
        from featpop.report.figures import rendered  # which loads Matplotlib

        figures, pictures = rendered(drawings, results.synthetic)
        files |= {f"{results.study}/figures/{name}": pdf for name, pdf in figures.items()}
    parts = section(results.study, title, answer, pictures, groups, methods)
    return {"section": parts, "files": files}
