"""The CCAID study's section of the report, and the sentences of its answer."""

from collections.abc import Iterator, Sequence
from typing import Any

from featpop.evaluation.statistics import MARGIN
from featpop.evaluation.verdicts import detected
from featpop.phrases import count, detects, how_to_detect, names
from featpop.report.content import Answer
from featpop.report.deliverables import Deliverables
from featpop.report.section import publish
from featpop.report.table import Table
from featpop.studies.ccaid.figures import figures
from featpop.studies.ccaid.results import category_accuracy
from featpop.studies.ccaid.split_results import SplitResults
from featpop.studies.ccaid.splits import NO_DATASET
from featpop.studies.ccaid.tables import (
    detail_tables,
    overview_table,
    validation_table,
)
from featpop.tidy import where


def section(results: SplitResults, deliverables: Deliverables) -> dict[str, Any]:
    """Return the study's `section` of the report, and the `files` of its tables and figures."""
    splits = [results.only(split=split) for split in results.table("counts")["split"].unique()]
    paper_split = splits[-1]
    tables: list[Table] = []
    for split in splits:
        tables += detail_tables(split)
    tables.append(validation_table(paper_split))
    study_answer = answer(splits, results.config["name"])
    return publish(results, deliverables, "CCAID", study_answer, tables, figures(splits))


def answer(splits: Sequence[SplitResults], run_name: str) -> Answer:
    """Return the study's answer, which leads with the first split. The last must be the paper's."""
    leading_split, paper_split = splits[0], splits[-1]
    accuracy = leading_split.binary_rates()["accuracy"]
    if leading_split is paper_split:
        headline = f"CCAID is {accuracy:.2%} accurate on a random fifth of the rows."
    else:
        paper_accuracy = paper_split.binary_rates()["accuracy"]
        headline = (
            f"CCAID is {accuracy:.2%} accurate on the test files, and {paper_accuracy:.2%} when"
            " they are shuffled into training, as in the paper."
        )
    sentences = [
        _selection_sentence(leading_split),
        _detection_sentence(leading_split),
        *_attack_type_sentences(leading_split),
        how_to_detect(run_name, "ccaid"),
    ]
    return Answer(headline, sentences, list(_cautions(leading_split)), [overview_table(splits)])


def _selection_sentence(results: SplitResults) -> str:
    """Name the selected features, and give the accuracy on all features for comparison."""
    features = results.selected_features
    return (
        f"HEFSM selects {count(len(features), 'feature')}: {names(features, most=12)}."
        f" With all features, accuracy is {results.binary_rates('all')['accuracy']:.2%}."
    )


def _detection_sentence(results: SplitResults) -> str:
    """Give the binary engine's rates, and its recall on seen and on unseen attacks."""
    rates = results.binary_rates()
    text = f"The binary engine {detects(rates['recall'], rates['fpr'])}."
    counts = results.counts("binary_engine")
    seen = where(counts, attack=True, seen=True)
    unseen = where(counts, attack=True, seen=False)
    if len(seen) and len(unseen):
        text += (
            f" It catches {detected(seen):.0%} of those whose kind it was trained on, and"
            f" {detected(unseen):.0%} of the {unseen['rows'].sum():,} whose kind is new."
        )
    return text


def _attack_type_sentences(results: SplitResults) -> Iterator[str]:
    """Say how often an attack's type is named correctly, if there is more than one type."""
    category_rates = results.multiclass_rates()
    if len(category_rates) < 2:
        return
    worst = category_rates.loc[category_rates["recall"].idxmin()]
    engine_accuracy = category_accuracy(results.counts("multiclass_engine"))
    chain_accuracy = category_accuracy(results.counts("chain"))
    yield (
        f"Given an attack, the multi-class engine names its type {engine_accuracy:.1%} of the time;"
        f" least often for {worst['category']}, at {worst['recall']:.0%}. End to end,"
        f" {chain_accuracy:.1%} of the rows get the right verdict and type."
    )


def _cautions(results: SplitResults) -> Iterator[str]:
    """Yield the limits of the results on the leading split, and of the saved detector."""
    if results.split == "paper":
        yield (
            "A random split tests on the attacks, and often the very rows, that training saw. Put"
            " another day or network under data.test_files for a figure to believe."
        )
    else:
        yield "The paper's split tests on the kinds of attack that training saw, and so flatters."

    sizes = results.table("sizes")
    n_without_type = where(sizes, category=NO_DATASET)["rows"].sum()
    if n_without_type:
        yield (
            f"{count(n_without_type, 'test row')} have a label that is in no dataset. They count as"
            " attacks to detect, and are left out of the figures on types."
        )

    accuracy_lost = results.binary_rates("all")["accuracy"] - results.binary_rates()["accuracy"]
    if accuracy_lost > MARGIN:
        yield (
            "The saved detector has the selected features, which do worse than all. A higher"
            " ccaid.top_n keeps more."
        )

    capped_categories = sizes.query("of > rows")["category"].unique()
    if len(capped_categories):
        yield (
            f"ccaid.max_rows cut down {names(capped_categories)}, so accuracy and precision are not"
            " those of the true mix of traffic. False alarms and each category's recall are."
        )
    yield "The saved detector holds its training rows, for k-NN. Share it as you would share them."
