"""Turn a study's answer, tables and figures into its section of the report and its files."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from featpop.report.citations import methods_files
from featpop.report.deliverables import Deliverables, caption_file
from featpop.report.page import Answer, Picture, section
from featpop.report.results import Results
from featpop.report.table import Table
from featpop.report.writers import index_files, marked_as_synthetic, table_forms

if TYPE_CHECKING:
    from featpop.report.figures import Drawing


def publish(
    results: Results,
    deliverables: Deliverables,
    title: str,
    answer: Answer | None = None,
    details: Sequence[Table] | Mapping[str, Sequence[Table]] = (),
    drawings: "Iterable[Drawing] | None" = None,
    methods: str = "",
) -> dict[str, Any]:
    """Return the study's `section` of the report, and the `files` of its tables and figures.

    `details` are further tables for the end of the page: a list, or a dict by heading.
    `methods` is a paragraph for a paper, as `featpop.report.citations` takes it.
    """
    groups = details if isinstance(details, Mapping) else {title: details}
    files: dict[str, bytes] = {}
    pictures: list[Picture] = []
    if answer:
        # In the index, the paper's own tables come first.
        tables = [table for group in reversed([*groups.values()]) for table in group]
        tables = [*tables, *answer.tables] if len(groups) > 1 else [*answer.tables, *tables]
        files |= table_files(results, deliverables, tables)
        indexes = index_files(title, tables, results.synthetic, results.study)
        files |= {f"{results.study}/tables/{name}": text.encode() for name, text in indexes.items()}
    if methods:
        for name, text in methods_files(methods).items():
            files[f"{results.study}/{name}"] = text.encode()
    if drawings is not None:
        figures, pictures = _figure_files(results, deliverables, drawings)
        files |= figures
    parts = section(results.study, title, answer, pictures, groups, methods)
    return {"section": parts, "files": files}


def table_files(
    results: Results, deliverables: Deliverables, tables: Sequence[Table]
) -> dict[str, bytes]:
    """Return the files and the captions of these tables, by their paths in the results folder."""
    stand_ins = [
        Table(name, "Nothing to show", ["Reason"], [[reason]], keys=0)
        for name, reason in _empty(deliverables, deliverables.tables, tables)
    ]
    files = {}
    for table in (*tables, *stand_ins):
        if table.name in deliverables.other_jobs_tables:
            continue
        table = marked_as_synthetic(table) if results.synthetic else table
        paths = deliverables.table_files([table.name])
        for path, text in zip(paths, table_forms(table, results.study), strict=True):
            files[path] = text.encode()
        files[caption_file(paths[0])] = _caption(table.caption, table.note)
    return files


def _figure_files(
    results: Results, deliverables: Deliverables, drawings: "Iterable[Drawing]"
) -> tuple[dict[str, bytes], list[Picture]]:
    """Return the files and captions of the figures, and the pictures that the page shows."""
    from featpop.report.figures import notice, rendered  # This loads Matplotlib.

    pdfs, pictures = rendered(drawings, results.synthetic)
    notices = (notice(*empty) for empty in _empty(deliverables, deliverables.figures, pictures))
    notice_pdfs, notice_pictures = rendered(notices, results.synthetic)
    files = {}
    for picture in (*pictures, *notice_pictures):
        path = deliverables.figure_file(picture.name)
        files[path] = (pdfs | notice_pdfs)[picture.name]
        files[caption_file(path)] = _caption(picture.title, picture.caption)
    return files, pictures


def _empty(
    deliverables: Deliverables, declared: Sequence[str], made: Sequence[Table | Picture]
) -> Iterator[tuple[str, str]]:
    """Yield the name of each declared table or figure that was not made, with the reason."""
    made_names = {item.name for item in made}
    for name in declared:
        if name not in made_names and name in deliverables.if_empty:
            yield name, deliverables.if_empty[name]


def _caption(title: str, note: str) -> bytes:
    """Return a caption as Snakemake takes it: a Jinja template that yields reStructuredText.

    The text may hold a user's labels, so it is escaped for both languages.
    """
    text = " ".join(f"{title}. {note}".split())
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)
    return f"{{{{ {json.dumps(escaped)} }}}}\n".encode()
