"""Merge the sections of a study's jobs, and give each table and figure its place on the page."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from featpop.report.content import Question, figure_name

Section = dict[str, Any]
"""One job's share of the report, as `featpop.report.page.section` returns it."""
Item = dict[str, Any]
"""A table or figure: its `title`, its `html`, and its `number` in the paper if it has one."""

REPRODUCTION = "reproduction"
"""The name of the table that compares a run with its paper."""


@dataclass(frozen=True)
class Topic:
    """A question, with the tables and figures that stand under it."""

    title: str
    sentences: Sequence[str]
    rows: list[list[Item]]
    folded: list[Item]


@dataclass
class StudyLayout:
    """All that the page shows of one study."""

    study: str
    title: str = ""
    answer: dict[str, Any] | None = None
    reproduction: str = ""
    """The sentence with the totals of the reproduced claims, if the study's paper applies."""
    methods: str = ""
    first_screen: list[Item] = field(default_factory=list)
    topics: list[Topic] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    """The names of all tables and figures on the page, to which a check may link."""


def lay_out(sections: Sequence[Section]) -> list[StudyLayout]:
    """Return the layout of each study, in the order of the sections."""
    studies = dict.fromkeys(section["study"] for section in sections)
    return [
        _lay_out_study(study, [section for section in sections if section["study"] == study])
        for study in studies
    ]


def _lay_out_study(study: str, sections: Sequence[Section]) -> StudyLayout:
    """Place each item once: on the first screen, among the paper's tables, or under a question."""
    layout = StudyLayout(study)
    unplaced: dict[str, Item] = {}
    questions = []
    paper = "".join(section.get("paper", "") for section in sections)
    for section in sections:
        unplaced |= section["items"]
        questions += [Question(**question) for question in section["questions"]]
        layout.reproduction += section["reproduction"]
        layout.methods += section["methods"]
        if section["answer"]:
            layout.title, layout.answer = section["title"], section["answer"]
    layout.names = set(unplaced)

    def take(patterns: Iterable[str]) -> list[Item]:
        """Remove the items that match these patterns from `unplaced`, and return them."""
        return [
            unplaced.pop(name)
            for pattern in patterns
            for name in list(unplaced)
            if fnmatchcase(name, pattern)
        ]

    if layout.answer:
        layout.first_screen = take([*layout.answer["tables"], figure_name(layout.answer["figure"])])
    claims = take([REPRODUCTION])
    for question in questions:
        rows = [items for row in question.rows if (items := take(row))]
        layout.topics.append(Topic(question.title, question.sentences, rows, take(question.folded)))
    numbered = take([name for name, item in unplaced.items() if item["number"]])
    numbered.sort(key=lambda item: item["number"])
    source = [f"These tables repeat those of {paper}, with this run's results."]
    layout.topics += [
        Topic(
            "What was reproduced from the paper?",
            list(filter(None, [layout.reproduction])),
            [claims] if claims else [],
            [],
        ),
        Topic(
            "What do the paper's tables show for this run?",
            source if paper and numbered else [],
            [],
            numbered,
        ),
        Topic("What else was measured?", [], [], list(unplaced.values())),
    ]
    layout.topics = [
        topic for topic in layout.topics if topic.sentences or topic.rows or topic.folded
    ]
    return layout
