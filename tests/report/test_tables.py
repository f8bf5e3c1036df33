"""Test that tables keep their text in every format, and that wide ones fit the page."""

import csv

import pytest
from helpers import need, run

from featpop.report.deliverables import TABLE_FORMATS
from featpop.report.page import section
from featpop.report.table import Cell, Table, p_value, percent
from featpop.report.writers import in_each_format, index_files

AWKWARD_NAMES = ["=1+1", "<b>x</b>", "50%_a&b", "a|b", "[x] #$^~\\{}", "débit", "流量", "x,y"]
"""Names that some format would read as markup or as a formula, or has no glyph for."""


@pytest.fixture
def folder(tmp_path):
    """Return a folder with a table of awkward names and a wide table, in every format."""
    rows = [
        [name, Cell(0.5, bold=True), -1234, Cell("f_1", superscript="4")] for name in AWKWARD_NAMES
    ]
    tables = [
        Table("awkward", "Of =1+1 & <b>", ["@name", "auc", "rows", "feature"], rows, "100% a note"),
        Table("wide", "Wide", [f"a long dataset name {i}" for i in range(29)], [list(range(29))]),
    ]
    files = index_files("A & B", tables, synthetic=False, study="study")
    for table in tables:
        names = (f"{table.name}.{suffix}" for suffix in TABLE_FORMATS)
        files |= dict(zip(names, in_each_format(table, "study"), strict=True))
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    return tmp_path


def test_csv_holds_no_formula(folder):
    """Text that starts like a formula gets an apostrophe, but a negative number does not."""
    header, *rows = csv.reader((folder / "awkward.csv").read_text().splitlines())
    assert header[0] == "'@name"
    assert rows[0] == ["'=1+1", "0.5", "-1234", "f_1", "4"]
    assert [row[0] for row in rows[1:]] == AWKWARD_NAMES[1:]


def test_csv_numbers_are_plain():
    """A percentage becomes a fraction, a missing value is empty, and a tiny p-value is kept."""
    row = [percent(0.1234), float("nan"), p_value(1e-120), None]
    csv_text, _, _ = in_each_format(Table("numbers", "Numbers", list("abcd"), [row]), "study")
    assert csv_text == "a,b,c,d\n0.1234,,1e-120,\n"


def test_markdown_holds_no_markup(folder):
    """HTML and pipes in a name are escaped, while bold cells and superscripts still work."""
    text = (folder / "awkward.md").read_text()
    assert "| &lt;b&gt;x&lt;/b&gt; | **0.500** | -1,234 | f_1<sup>4</sup> |" in text
    assert r"| a\|b |" in text


def test_latex_compiles_within_the_page_and_shows_the_text(folder):
    """A character for which pdfLaTeX has no glyph appears as its code point."""
    need("pdflatex")
    need("pdftotext")
    assert "Overfull \\hbox" not in run(["pdflatex", "-halt-on-error", "all.tex"], folder)
    text = run(["pdftotext", "all.pdf", "-"], folder)
    for shown in [*AWKWARD_NAMES[:4], "débit", "[U+6D41]", "name 28"]:
        assert shown in text


def test_a_wide_table_is_split_on_the_page_and_repeats_its_keys():
    """Fourteen long headings need three HTML tables, each of which starts with the key column."""
    table = Table(
        "wide",
        "Wide",
        ["<i>key</i>", *(f"dataset_number_{i}" for i in range(14))],
        [["row", *range(14)]],
    )
    html = section("study", "Study", tables=[table])["items"][table.name]["html"]
    assert html.count("<table>") == html.count("&lt;i&gt;key") == 3
    assert html.count("dataset_number_") == 14


def test_words_for_a_missing_value_stay_out_of_the_csv():
    table = Table("scores", "Scores", ["Attack", "AUC"], [["dos", float("nan")]])
    csv, markdown, tex = in_each_format(table.with_missing_as("not tested"), "study")
    assert csv.splitlines()[1] == "dos,"
    assert "not tested" in markdown
    assert "not tested" in tex
