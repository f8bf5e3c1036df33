"""The study's answer."""

from collections.abc import Iterator, Sequence
from typing import Any

from featpop.evaluation.statistics import MARGIN
from featpop.evaluation.verdicts import detected
from featpop.phrases import count, detects, how_to_detect, names
from featpop.report.deliverables import Deliverables
from featpop.report.page import Answer
from featpop.report.section import publish
from featpop.studies.ccaid.figures import figures
from featpop.studies.ccaid.results import NSL_KDD_ROWS, SplitResults, right
from featpop.studies.ccaid.splits import UNNAMED
from featpop.studies.ccaid.tables import details, overview, published, validation
from featpop.tidy import where


def section(results: SplitResults, deliverables: Deliverables) -> dict[str, Any]:
    every = [results.only(split=split) for split in results.table("counts")["split"].unique()]
    paper = every[-1]
    tables = [*(table for one in every for table in details(one)), validation(paper)]
    if (
        results.config["data"]["format"] == "nsl-kdd"
        and paper.table("sizes")["rows"].sum() == NSL_KDD_ROWS
    ):
        tables.insert(0, published(paper))
    return publish(
        results,
        deliverables,
        "CCAID",
        answer(every, results.config["name"]),
        tables,
        figures(every),
    )


def answer(every: Sequence[SplitResults], name: str) -> Answer:
    """The first split leads, and the last is the paper's."""
    lead, paper = every[0], every[-1]
    accuracy, shuffled = lead.binary()["accuracy"], paper.binary()["accuracy"]
    if lead is paper:
        headline = f"CCAID is {accuracy:.2%} accurate on a random fifth of the rows."
    else:
        headline = (
            f"CCAID is {accuracy:.2%} accurate on the test files, and {shuffled:.2%} when they are"
            " shuffled into training, as in the paper."
        )
    sentences = [*_detection(lead), *_types(lead)]
    sentences.append(how_to_detect(name, "ccaid"))
    return Answer(headline, sentences, list(_cautions(lead)), [overview(every)])


def _detection(results: SplitResults) -> Iterator[str]:
    rates, counts = results.binary(), results.counts("binary_engine")
    yield (
        f"HEFSM selects {count(len(results.selected), 'feature')}: {names(results.selected, 12)}."
        f" With all features, accuracy is {results.binary('all')['accuracy']:.2%}."
    )
    text = f"The binary engine {detects(rates['recall'], rates['fpr'])}."
    new, known = (where(counts, attack=True, seen=seen) for seen in (False, True))
    if len(new) and len(known):
        text += (
            f" It catches {detected(known):.0%} of those whose kind it was trained on, and"
            f" {detected(new):.0%} of the {new['rows'].sum():,} whose kind is new."
        )
    yield text


def _types(results: SplitResults) -> Iterator[str]:
    own = results.table("categories", classifier="multiclass_engine", features="selected")
    if len(own) > 1:
        worst = own.loc[own["recall"].idxmin()]
        yield (
            "Given an attack, the multi-class engine names its type"
            f" {right(results.counts('multiclass_engine')):.1%} of the time; least often for"
            f" {worst['category']}, at {worst['recall']:.0%}. End to end,"
            f" {right(results.counts('chain')):.1%} of the rows get the right verdict and type."
        )


def _cautions(lead: SplitResults) -> Iterator[str]:
    if lead.split == "paper":
        yield (
            "A random split tests on the attacks, and often the very rows, that training saw. Put"
            " another day or network under data.test_files for a figure to believe."
        )
    else:
        yield "The paper's split tests on the kinds of attack that training saw, and so flatters."
    if unnamed := lead.table("sizes", category=UNNAMED)["rows"].sum():
        yield (
            f"{count(unnamed, 'test row')} have a label that is in no dataset. They count as"
            " attacks to detect, and are left out of the figures on types."
        )
    if lead.binary("all")["accuracy"] - lead.binary()["accuracy"] > MARGIN:
        yield (
            "The saved detector has the selected features, which do worse than all. A higher"
            " ccaid.top_n keeps more."
        )
    if len(cut := lead.table("sizes").query("of > rows")["category"].unique()):
        yield (
            f"ccaid.max_rows cut down {names(cut)}, so accuracy and precision are not those of the"
            " true mix of traffic. False alarms and each category's recall are."
        )
    yield "The saved detector holds its training rows, for k-NN. Share it as you would share them."
