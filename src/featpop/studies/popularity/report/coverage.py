"""Say what the study's results cover: the hosts and episodes behind each attack."""

from collections.abc import Iterator
from itertools import chain

import pandas as pd

from featpop.data.store.datasets import labelled
from featpop.phrases import count, names, span
from featpop.studies.popularity.report.results import PopularityResults

MAX_NAMED_ATTACKS = 4
"""With more attacks than this, the sentences give ranges, and the table gives each."""


def coverage_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield one paragraph on the attacks' groups and episodes, and on what was not tested."""
    counts = results.table("data/groups").set_index("dataset").loc[results.datasets]
    (group, groups), is_known = results.group_words, counts.notna().any()
    sentences = []
    if is_known["groups"] or is_known["episodes"]:
        sentences.append(_counts_sentence(counts, group, groups))
    if len(single_source := counts.index[counts["groups"].eq(1).fillna(False)]):
        sentences.append(
            f"{_attacks_come_phrase(results, single_source)} from one {group}, so nothing shows"
            " that another attacker would be caught."
        )
    is_tested_later = counts.index.isin(results.table("evaluation", split="time")["dataset"])
    if len(untested_later := counts.index[counts["episodes"].notna() & ~is_tested_later]):
        sentences.append(
            f"Nothing was tested on later traffic for {results.dataset_words(untested_later)}."
        )
    if len(single_source := counts.index[counts["episodes"].eq(1).fillna(False) & is_tested_later]):
        sentences.append(
            f"{_attacks_come_phrase(results, single_source)} from one episode, so later traffic"
            " is only the rest of that episode."
        )
    lacking = {"groups": "addresses", "episodes": "times"}
    for missing, affected in counts[list(lacking)].isna().groupby(list(lacking)):
        if absent := [
            word for word, is_missing in zip(lacking.values(), missing, strict=True) if is_missing
        ]:
            subject = (
                "The data has"
                if len(affected) == len(counts)
                else f"The rows of {names(affected.index, MAX_NAMED_ATTACKS)} have"
            )
            untested = [
                "other hosts" if word == "addresses" else "later traffic" for word in absent
            ]
            sentences.append(
                f"{subject} no {' or '.join(absent)},"
                f" so nothing was tested on {' or '.join(untested)}."
            )
    time_column = next((file.time for file in results.store.files if file.time), None)
    if time_column and not is_known["episodes"]:
        sentences.append(f"The column {time_column} holds no readable times.")
    if not is_known["groups"] and not is_known["episodes"]:
        sentences.append(
            "Similar rows of one conversation can then be in both training and test, so the"
            " results may be too good."
        )
    yield " ".join(sentences)


def untested_rows_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield the sentences on attacks that the test files lack, and on their unscored rows."""
    tested = set(results.test_file_scores["dataset"])
    untested = [dataset for dataset in results.datasets if dataset not in tested]
    if untested and results.features(results.lead_list):
        yield (
            f"The test files have no rows of {names(untested)}: for those there is only"
            " cross-validation."
        )
    normal_labels = results.config["data"]["normal"]
    known_labels = list(chain(normal_labels, *results.config["datasets"].values()))
    strata = results.store.strata
    is_unknown = ~strata["also_normal"] & ~labelled(results.store, known_labels)
    unscored = strata[strata["test"] & is_unknown]
    if len(unscored) and normal_labels:
        yield (
            f"{unscored['rows'].sum():,} test rows are neither normal nor one of the attacks, and"
            f" were not scored: {names(unscored['label'].unique())}."
        )


def _counts_sentence(counts: pd.DataFrame, group: str, groups: str) -> str:
    """Return a sentence on how many groups and episodes each attack comes from.

    `counts` is the table `data/groups`, indexed by dataset. `group` and `groups` are the singular
    and the plural of the word for a group.
    """

    def describe(rows: pd.DataFrame) -> str:
        kinds = (("groups", group, groups), ("episodes", "episode", "episodes"))
        counted = [(rows[column].dropna(), singular, plural) for column, singular, plural in kinds]
        return " in ".join(
            f"{span(n, ',d')} {singular if n.max() == 1 else plural}"
            for n, singular, plural in counted
            if len(n)
        )

    if len(counts) > MAX_NAMED_ATTACKS:
        return f"Each attack comes from {describe(counts)}; the table has the counts."
    clauses = (
        f"{name} comes from {describe(counts.loc[[name]])}"
        for name in counts.dropna(how="all").index
    )
    return f"{'; '.join(clauses)}."


def _attacks_come_phrase(results: PopularityResults, datasets: pd.Index) -> str:
    """Return these attacks as the subject of the verb "come", such as `bf and sql come`."""
    if len(datasets) > MAX_NAMED_ATTACKS:
        return f"{len(datasets)} of the {count(len(results.datasets), 'attack')} come"
    return f"{names(datasets)} {'comes' if len(datasets) == 1 else 'come'}"
