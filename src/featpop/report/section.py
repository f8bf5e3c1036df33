"""Turn a study's answer, tables and figures into its section of the report and its files."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from featpop.report.citations import methods_files
from featpop.report.content import Answer, Picture, Question
from featpop.report.deliverables import Deliverables, caption_file
from featpop.report.page import section
from featpop.report.results import Results
from featpop.report.table import Table
from featpop.report.writers import in_each_format, index_files, marked_as_synthetic

if TYPE_CHECKING:
    from featpop.report.figures import Drawing

_ASCII_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def publish(
    results: Results,
    deliverables: Deliverables,
    title: str,
    answer: Answer | None = None,
    details: Sequence[Table] = (),
    drawings: "Iterable[Drawing] | None" = None,
    methods: str = "",
    questions: Sequence[Question] = (),
) -> dict[str, Any]:
    """Turn a study's answer, tables and figures into its section of the report and its files.

    Nothing is written here. A stage returns this result, and the job's runner writes the files.

    Parameters
    ----------
    results : Results
        The run's results, opened for the study.
    deliverables : Deliverables
        The tables and figures that the job has declared. One that is not made gets a placeholder,
        if `if_empty` gives a reason for it.
    title : str
        The title of the study in the report and in the index of its tables.
    answer : Answer, optional
        The main findings. Without an answer, the result has no files of tables.
    details : list of Table, optional
        The tables that are not on the first screen.
    drawings : iterable of Drawing, optional
        The figures. Pass a generator, so that they are drawn in featpop's style.
    methods : str, optional
        A paragraph for a paper, with citations as `featpop.report.citations` describes them.
    questions : list of Question, optional
        The order of the page below the first screen. A table that no question names stands with the
        paper's tables if it has a number, and otherwise folded away at the end.

    Returns
    -------
    dict
        Under `section`, the study's share of the report as `featpop.report.page.section` gives
        it. Under `files`, the bytes of each file by its path within the results folder.

    Examples
    --------
    >>> results = Results("results/mine", "ports", config={"studies": [], "data": None})
    >>> table = Table("busiest", "The busiest ports", ["Port", "Flows"], [["443", 1200]])
    >>> answer = Answer("Most flows use port 443.", tables=[table])
    >>> published = publish(results, Deliverables("ports", ["busiest"]), "Ports", answer)
    >>> published["section"]["answer"]["headline"]
    'Most flows use port 443.'
    >>> published["files"]["ports/tables/busiest.csv"].decode().splitlines()
    ['Port,Flows', '443,1200']
    """
    files: dict[str, bytes] = {}
    pictures: list[Picture] = []
    if answer:
        tables = _in_index_order([*answer.tables, *details])
        files |= table_files(results, deliverables, tables)
        for name, text in index_files(title, tables, results.synthetic, results.study).items():
            files[f"{results.study}/tables/{name}"] = text.encode()
    if methods:
        for name, text in methods_files(methods).items():
            files[f"{results.study}/{name}"] = text.encode()
    if drawings is not None:
        figure_files, pictures = _figure_files(results, deliverables, drawings)
        files |= figure_files
    study_section = section(results.study, title, answer, pictures, details, methods, questions)
    return {"section": study_section, "files": files}


def table_files(
    results: Results, deliverables: Deliverables, tables: Sequence[Table]
) -> dict[str, bytes]:
    """Return the files and the captions of these tables, by their paths in the results folder.

    The tables that another job writes are left out. A declared table that was not made gets a
    placeholder, if `if_empty` gives a reason for it.
    """
    placeholders = [
        Table(name, "Nothing to show", ["Reason"], [[reason]], keys=0)
        for name, reason in _not_made(deliverables, deliverables.tables, tables)
    ]
    files = {}
    for table in (*tables, *placeholders):
        if table.name in deliverables.other_jobs_tables:
            continue
        if results.synthetic:
            table = marked_as_synthetic(table)
        paths = deliverables.table_files([table.name])
        for path, text in zip(paths, in_each_format(table, results.study), strict=True):
            files[path] = text.encode()
        files[caption_file(paths[0])] = _caption(table.caption, table.note)
    return files


def _in_index_order(tables: Sequence[Table]) -> list[Table]:
    """Return the paper's tables by their numbers, followed by the others in their own order."""
    return sorted(tables, key=lambda table: table.number or math.inf)


def _figure_files(
    results: Results, deliverables: Deliverables, drawings: "Iterable[Drawing]"
) -> tuple[dict[str, bytes], list[Picture]]:
    """Return the files and captions of the figures, and the pictures that the page shows.

    A placeholder gets a file, but the page does not show it.
    """
    from featpop.report.figures import placeholder, render  # This loads Matplotlib.

    pdfs, pictures = render(drawings, results.synthetic)
    placeholders = (
        placeholder(name, reason)
        for name, reason in _not_made(deliverables, deliverables.figures, pictures)
    )
    placeholder_pdfs, placeholder_pictures = render(placeholders, results.synthetic)
    pdfs |= placeholder_pdfs
    files = {}
    for picture in (*pictures, *placeholder_pictures):
        path = deliverables.figure_file(picture.name)
        files[path] = pdfs[picture.name]
        files[caption_file(path)] = _caption(picture.title, picture.caption)
    return files, pictures


def _not_made(
    deliverables: Deliverables, declared: Sequence[str], made: Sequence[Table | Picture]
) -> Iterator[tuple[str, str]]:
    """Yield the name and reason of each declared item that was not made and is in `if_empty`."""
    made_names = {item.name for item in made}
    for name in declared:
        if name not in made_names and name in deliverables.if_empty:
            yield name, deliverables.if_empty[name]


def _caption(title: str, note: str) -> bytes:
    """Return a caption as Snakemake takes it: a Jinja template that yields reStructuredText.

    The text may hold a user's labels, so it is escaped for both languages.
    """
    text = " ".join(f"{title}. {note}".split())
    escaped = _ASCII_PUNCTUATION.sub(r"\\\g<0>", text)
    return f"{{{{ {json.dumps(escaped)} }}}}\n".encode()
