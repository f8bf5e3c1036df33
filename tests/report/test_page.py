"""The report's page in a real browser, and its summary for the terminal."""

import re

import pytest
from browser import first_screen_text, is_too_wide, opened
from helpers import ROOT

from featpop.report.content import Answer, Check, Question, Status
from featpop.report.glossary import DEFINITIONS
from featpop.report.layout import lay_out
from featpop.report.page import page, section
from featpop.report.summary import summary
from featpop.report.table import Table, percent

MARKUP = "<img src=x onerror=document.title='run'></script>"
RUN = {"config": {"name": "mine"}, "synthetic": False, "inputs": [], "versions": {}}


def studies():
    """Return the layout of a made-up study, whose tables come from two jobs."""
    rows = [["b", 1200, percent(0.5)], [MARKUP, 90, float("nan")], ["a", 300, percent(0.07)]]
    scores = Table("scores", "Scores", ["Attack", "Rows", "Recall"], rows)
    long = Table("long", "A long table", ["Row"], [[number] for number in range(80)])
    tables = [
        Table("hosts", "Hosts", ["Host"], [["one"]]),
        Table("nothing", "An empty table", ["Feature"], []),
        Table("second", "The paper's empty list", ["Feature"], [], number=2),
        Table("first", "The paper's files", ["File"], [["a.csv"]], number=1),
    ]
    checks = [
        Check("Stable", Status.PASSED, "All lists agree."),
        Check("Holds on unseen hosts", Status.FAILED, "Recall halves.", "Add hosts.", see="hosts"),
    ]
    answer = Answer(f"Two features detect {MARKUP}.", checks=checks, terminal=["Features: a, b."])
    questions = [
        Question("How well?", rows=[["scores"], ["long"]]),
        Question("On which hosts?", folded=["host*", "nothing"]),
        Question("What about nothing?", rows=[["absent"]]),
    ]
    return lay_out(
        [
            section("study", "Study", answer, tables=tables, questions=questions),
            section("study", tables=[scores, long]),
        ]
    )


@pytest.fixture
def report(tmp_path):
    (tmp_path / "report.html").write_text(page(RUN, studies(), [], [MARKUP], []), "utf-8")
    return tmp_path / "report.html"


def test_a_reader_sorts_navigates_and_looks_up_a_term(report):
    with opened(report) as browser:
        table = browser.locator("#study-scores")
        first_column = table.locator("td:first-child")
        table.locator("th", has_text="Rows").click()
        assert first_column.all_inner_texts() == [MARKUP, "a", "b"]
        for expected in (["a", "b", MARKUP], ["b", "a", MARKUP]):  # The missing value stays last.
            table.locator("th", has_text="Recall").click()
            assert first_column.all_inner_texts() == expected

        table.locator(".term").hover()
        assert browser.get_by_role("tooltip").inner_text() == DEFINITIONS["recall"]

        assert "Hosts" not in first_screen_text(browser).replace("unseen hosts", "")
        browser.locator("nav").get_by_text("On which hosts?").click()
        top = browser.get_by_role("heading", name="On which hosts?").bounding_box()["y"]
        assert -1 <= top < 900
        assert browser.evaluate("() => scrollY") > 900
        assert browser.title() == "mine: featpop report"


def test_a_failed_check_is_open_and_its_link_unfolds_the_details(report):
    with opened(report) as browser:
        text = first_screen_text(browser)
        assert "Recall halves. Add hosts." in text
        assert "Passed Stable" in text
        assert "All lists agree." not in text
        assert not browser.locator("#study-hosts").is_visible()
        browser.get_by_text("Details").click()
        assert browser.locator("#study-hosts").is_visible()


def test_the_page_fits_a_phone_and_prints_what_is_folded(report):
    with opened(report, width=400) as browser:
        assert not is_too_wide(browser)
        browser.evaluate("() => dispatchEvent(new Event('beforeprint'))")
        assert browser.locator("#study-first").is_visible()
        assert not is_too_wide(browser)


def test_only_the_papers_tables_may_be_empty_and_they_stand_together():
    (study,) = studies()
    titles = {topic.title: [item["title"] for item in topic.folded] for topic in study.topics}
    assert titles == {
        "How well?": [],
        "On which hosts?": ["Hosts"],
        "What do the paper's tables show for this run?": [
            "Table 1: The paper's files",
            "Table 2: The paper's empty list",
        ],
    }


@pytest.mark.parametrize("n_warnings", [0, 30])
def test_the_terminal_gets_the_essentials_in_few_lines_and_the_file_gets_all(n_warnings):
    warnings = [f"Loss number {number}." for number in range(n_warnings)]
    text = summary(studies(), warnings, synthetic=False)
    terminal = text.partition("\n\n")[0]
    assert len(terminal.splitlines()) <= 14
    assert "Features: a, b.\nFailed checks: Holds on unseen hosts." in terminal
    assert all(fact in text for fact in (*warnings, "Recall halves."))


def test_the_definitions_are_those_of_the_manual():
    manual = (ROOT / "docs/glossary.md").read_text()
    rows = re.findall(r"^\| \*\*(.+?)\*\* \| (.+) \|$", manual, re.MULTILINE)
    meanings = {term.lower(): re.sub("[`*]", "", meaning) + "." for term, meaning in rows}
    assert {term: meanings.get(term) for term in DEFINITIONS} == DEFINITIONS
