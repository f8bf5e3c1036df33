"""What a study hands to the report: its answer, its checks, and the questions below them."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

from featpop.report.table import Table


class Status(StrEnum):
    """The outcome of a check."""

    PASSED = "passed"
    FAILED = "failed"
    NOT_TESTED = "not_tested"

    @classmethod
    def of(cls, holds: object) -> "Status":
        """Return the outcome of a check that was tested, from whether its condition holds."""
        return cls.PASSED if holds else cls.FAILED


@dataclass(frozen=True)
class Check:
    """One line of the scorecard: a condition under which the answer can be trusted."""

    name: str
    """The condition, as it would be said if it held, such as `Holds on unseen hosts`."""
    status: Status
    detail: str
    """One sentence of evidence, or the reason why the condition was not tested."""
    advice: str = ""
    """What the reader can do about the outcome."""
    see: str = ""
    """The name of the table, or the `figure_name`, that has the details."""


def checks_table(checks: Sequence[Check]) -> pd.DataFrame:
    """Return the checks as the tidy result `checks`."""
    rows = [(check.name, check.status.value, check.detail, check.advice) for check in checks]
    return pd.DataFrame(rows, columns=["check", "status", "detail", "advice"])


@dataclass(frozen=True)
class Answer:
    """A study's main findings, which make up the first screen of the report, and its summary.

    All of it but `cautions` should fit on one screen of 1280 x 900 pixels.
    """

    headline: str
    """The answer in one plain sentence."""
    sentences: Sequence[str] = ()
    """At most two or three short sentences, such as what the answer was tested on."""
    cautions: Sequence[str] = ()
    """Further limits of the findings that no check covers. They follow the first screen."""
    tables: Sequence[Table] = ()
    """The small tables of the first screen."""
    checks: Sequence[Check] = ()
    figure: str = ""
    """The name of the figure of the first screen. Another job of the study may draw it."""
    terminal: Sequence[str] = ()
    """What the terminal prints below the headline, in place of the tables and the figure."""


@dataclass(frozen=True)
class Question:
    """One of the reader's questions, which heads a part of the page.

    Tables and figures are named, since several jobs make them. A name that no job has made is
    skipped, and so is a question with nothing to show. A name may have the wildcard `*`.
    """

    title: str
    """The question, such as `Which features were chosen?`."""
    sentences: Sequence[str] = ()
    """The short answer to it."""
    rows: Sequence[Sequence[str]] = ()
    """The main figures and tables. Those in one row stand side by side where there is room."""
    folded: Sequence[str] = ()
    """The secondary tables and figures, which the reader can unfold."""


def figure_name(name: str) -> str:
    """Return the name by which a `Question` or `Check` refers to a figure, and not to a table."""
    return f"figure-{name}"


@dataclass(frozen=True)
class Picture:
    """A figure as the page shows it."""

    name: str
    """The stem of the figure's PDF file."""
    title: str
    caption: str
    svg: bytes

    @property
    def data_url(self) -> str:
        """A URL that contains the image itself, so that the page needs no other file to show it."""
        return "data:image/svg+xml;base64," + b64encode(self.svg).decode()
