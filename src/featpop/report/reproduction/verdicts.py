"""Give each claim of a paper its verdict, and make the table and the totals for the report."""

from abc import ABC, abstractmethod
from collections import Counter
from enum import StrEnum
from typing import Any

import pandas as pd

from featpop.phrases import names
from featpop.report.deliverables import reproduction_deliverables
from featpop.report.layout import REPRODUCTION
from featpop.report.page import section
from featpop.report.reproduction.claims import Claim, Paper
from featpop.report.results import Results
from featpop.report.section import table_files
from featpop.report.table import Columns, Table

COLUMNS = ["claim", "source", "published", "observed", "verdict", "reason"]


class Verdict(StrEnum):
    """The outcome for one claim."""

    REPRODUCED = "reproduced"
    DIFFERS = "differs"
    NOT_TESTABLE = "not_testable"


class PaperRun(ABC):
    """A run, as an attempt to repeat its study's paper.

    A study's subclass has a method for each `measure` in its file of claims. Such a method returns
    a `Number` or an `Outcome`, and is called only if the run has all that the claim needs.
    """

    @abstractmethod
    def has_papers_data(self) -> bool:
        """Return whether the input is the paper's data or a sample of it."""

    @abstractmethod
    def is_sample(self) -> bool:
        """Return whether the input is less than all of the paper's data."""

    @abstractmethod
    def inputs(self) -> dict[str, bool]:
        """Return whether the run has each of the `inputs` in the file of claims."""


def publish_reproduction(results: Results, paper: Paper, run: PaperRun) -> dict[str, Any]:
    """Return the tidy result `reproduction`, the report's `section`, and the table's `files`.

    Unless the run is on the paper's data or on a sample of it, they hold only the paper's citation.
    """
    if results.synthetic or not run.has_papers_data():
        no_claims = pd.DataFrame(columns=COLUMNS, dtype="str")
        only_citation = section(results.study, paper=paper.citation)
        return {"reproduction": no_claims, "section": only_citation, "files": {}}
    verdicts = judge_claims(paper, run)
    table = _table(verdicts, paper, run.is_sample())
    totals = _totals_sentence(verdicts, paper, run.is_sample())
    return {
        "reproduction": verdicts,
        "section": section(
            results.study, tables=[table], reproduction=totals, paper=paper.citation
        ),
        "files": table_files(results, reproduction_deliverables(results.study), [table]),
    }


def judge_claims(paper: Paper, run: PaperRun) -> pd.DataFrame:
    """Return a row for each claim of the paper, with its verdict and the reason for it."""
    has_input = run.inputs()
    rows = []
    for claim in paper.claims:
        missing = [paper.inputs[name] for name in claim.needs if not has_input[name]]
        rows.append((claim.claim, claim.source, claim.published_text, *_judge(claim, run, missing)))
    return pd.DataFrame(rows, columns=COLUMNS, dtype="str")


def _judge(claim: Claim, run: PaperRun, missing: list[str]) -> tuple[str | None, str, str]:
    """Return a claim's observed value, verdict and reason, given the inputs that the run lacks."""
    if missing or not claim.measure:
        return None, Verdict.NOT_TESTABLE.value, f"It needs {names(missing)}."
    comparison = getattr(run, claim.measure)(**claim.of).compare(claim)
    verdict = Verdict.REPRODUCED if comparison.agrees else Verdict.DIFFERS
    return comparison.observed, verdict.value, comparison.reason


def _totals_sentence(verdicts: pd.DataFrame, paper: Paper, is_sample: bool) -> str:
    totals = Counter(verdicts["verdict"])
    data = ", on a sample of its data" if is_sample else ""
    return (
        f"The paper's {len(verdicts)} claims ({paper.short_citation}){data}:"
        f" {totals[Verdict.REPRODUCED]} reproduced, {totals[Verdict.DIFFERS]} different,"
        f" {totals[Verdict.NOT_TESTABLE]} not testable."
    )


def _table(verdicts: pd.DataFrame, paper: Paper, is_sample: bool) -> Table:
    """Return the table for people to read, in which the claims that were tested come first."""
    columns: Columns = {
        "Claim": "claim",
        "Place in the paper": "source",
        "Published": "published",
        "This run": "observed",
        "Verdict": lambda row: row["verdict"].replace("_", " "),
        "Reason": "reason",
    }
    note = (
        f"The paper is {paper.citation}. A claim is reproduced if rounding and chance can explain"
        " any difference from this run."
    )
    if is_sample:
        note += " The input is only a sample of the paper's data, which may also cause differences."
    tested_first = verdicts.fillna("").sort_values(
        "verdict", key=lambda verdict: verdict == Verdict.NOT_TESTABLE, kind="stable"
    )
    return Table.of(REPRODUCTION, "The paper's claims beside this run", tested_first, columns, note)
