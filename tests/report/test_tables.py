import csv

import pytest
from helpers import need, run

from featpop.report.deliverables import TABLE_FORMS
from featpop.report.page import section
from featpop.report.table import Cell, Table, p_value, percent
from featpop.report.writers import index_files, table_forms

AWKWARD = ["=1+1", "<b>x</b>", "50%_a&b", "a|b", "[x] #$^~\\{}", "débit", "流量", "x,y"]


@pytest.fixture
def folder(tmp_path):
    rows = [[name, Cell(0.5, bold=True), -1234, Cell("f_1", superscript="4")] for name in AWKWARD]
    tables = [
        Table("awkward", "Of =1+1 & <b>", ["@name", "auc", "rows", "feature"], rows, "100% a note"),
        Table("wide", "Wide", [f"a long dataset name {at}" for at in range(29)], [list(range(29))]),
    ]
    files = index_files("A & B", tables, synthetic=False, study="s")
    for table in tables:
        names = (f"{table.name}.{form}" for form in TABLE_FORMS)
        files |= dict(zip(names, table_forms(table, "s"), strict=True))
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    return tmp_path


def test_csv_holds_no_formula(folder):
    header, *rows = csv.reader((folder / "awkward.csv").read_text().splitlines())
    assert header[0] == "'@name"
    assert rows[0] == ["'=1+1", "0.5", "-1234", "f_1", "4"]
    assert [row[0] for row in rows[1:]] == AWKWARD[1:]


def test_csv_numbers_are_plain():
    table = Table("t", "T", list("abcd"), [[percent(0.1234), float("nan"), p_value(1e-120), None]])
    assert table_forms(table, "s")[0] == "a,b,c,d\n0.1234,,1e-120,\n"


def test_markdown_holds_no_markup(folder):
    text = (folder / "awkward.md").read_text()
    assert "| &lt;b&gt;x&lt;/b&gt; | **0.500** | -1,234 | f_1<sup>4</sup> |" in text
    assert r"| a\|b |" in text


def test_latex_compiles_within_the_page_and_shows_the_text(folder):
    need("pdflatex")
    need("pdftotext")
    assert "Overfull \\hbox" not in run(["pdflatex", "-halt-on-error", "all.tex"], folder)
    text = run(["pdftotext", "all.pdf", "-"], folder)
    for shown in [*AWKWARD[:4], "débit", "[U+6D41]", "name 28"]:
        assert shown in text


def test_a_wide_table_is_split_on_the_page_and_repeats_its_keys():
    table = Table(
        "wide",
        "Wide",
        ["<i>key</i>", *(f"dataset_number_{at}" for at in range(14))],
        [["row", *range(14)]],
    )
    html = section("s", "Study", tables={"Group": [table]})["tables"]
    assert html.count("<table>") == html.count("&lt;i&gt;key") == 3
    assert html.count("dataset_number_") == 14
