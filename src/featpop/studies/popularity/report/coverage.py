"""What the study's figures are figures for: the hosts and episodes behind each attack."""

from collections.abc import Iterator

import pandas as pd

from featpop.phrases import count, names, span
from featpop.studies.popularity.report.results import PopularityResults

NAMED = 4
"""With more attacks than this, the sentences give ranges, and the table gives each."""


def tested_on(results: PopularityResults) -> str:
    """The end of the headline."""
    tests = results.table("evaluation", protocol=results.settings.lead_protocol)
    datasets = tests[tests["split"] != "rows"].groupby("split")["dataset"].nunique()
    if datasets.empty:
        return "on random rows of this capture"
    if (datasets == len(results.datasets)).all():
        return "also on " + " and on ".join(map(results.split_words, datasets.index))
    return "in the hardest test that each allows"


def scope(results: PopularityResults) -> Iterator[str]:
    behind = results.table("data/groups").set_index("dataset").loc[results.datasets]
    (group, groups), known = results.group_words, behind.notna().any()
    sentences = []
    if known["groups"] or known["episodes"]:
        sentences.append(_counts(behind, group, groups))
    if len(single := behind.index[behind["groups"].eq(1).fillna(False)]):
        sentences.append(
            f"{_these(results, single)} from one {group}, so nothing shows that another"
            " attacker would be caught."
        )
    later = behind.index.isin(results.table("evaluation", split="time")["dataset"])
    if len(timed := behind.index[behind["episodes"].notna() & ~later]):
        sentences.append(f"Nothing was tested on later traffic for {results.which(timed)}.")
    if len(single := behind.index[behind["episodes"].eq(1).fillna(False) & later]):
        sentences.append(
            f"{_these(results, single)} from one episode, so later traffic is only the"
            " rest of that episode."
        )
    lacking = {"groups": "addresses", "episodes": "times"}
    for missing, of in behind[list(lacking)].isna().groupby(list(lacking)):
        if what := [
            word for word, is_missing in zip(lacking.values(), missing, strict=True) if is_missing
        ]:
            subject = (
                "The data has"
                if len(of) == len(behind)
                else f"The rows of {names(of.index, NAMED)} have"
            )
            untested = ["other hosts" if word == "addresses" else "later traffic" for word in what]
            sentences.append(
                f"{subject} no {' or '.join(what)},"
                f" so nothing was tested on {' or '.join(untested)}."
            )
    column = next((part.time for part in results.store.files if part.time), None)
    if column and not known["episodes"]:
        sentences.append(f"The column {column} holds no readable times.")
    if not known["groups"] and not known["episodes"]:
        sentences.append(
            "Rows of one conversation then count as independent, which flatters every figure."
        )
    yield " ".join(sentences)


def levels(results: PopularityResults) -> str:
    """The levels at which features were screened, in words, such as `among rows and episodes`."""
    tested = results.table("screen").groupby("dataset")["levels"].first()
    words = {"groups": results.group_words[1], "episodes": "episodes"}
    found = ["rows"]
    for level, word in words.items():
        if len(some := tested.index[tested.str.contains(level)]):
            found.append(
                word
                + (
                    f" (for {len(some)} of the {len(tested)} attacks)"
                    if len(some) < len(tested)
                    else ""
                )
            )
    return "among " + names(found) + " only" * (len(found) == 1)


def _counts(behind: pd.DataFrame, group: str, groups: str) -> str:
    def of(rows: pd.DataFrame) -> str:
        kinds = (("groups", group, groups), ("episodes", "episode", "episodes"))
        found = [(rows[column].dropna(), one, many) for column, one, many in kinds]
        return " in ".join(
            f"{span(n, ',d')} {one if n.max() == 1 else many}" for n, one, many in found if len(n)
        )

    if len(behind) > NAMED:
        return f"Each attack comes from {of(behind)}; the table has the counts."
    each = (
        f"{name} comes from {of(behind.loc[[name]])}" for name in behind.dropna(how="all").index
    )
    return f"{'; '.join(each)}."


def _these(results: PopularityResults, datasets: pd.Index) -> str:
    if len(datasets) > NAMED:
        return f"{len(datasets)} of the {count(len(results.datasets), 'attack')} come"
    return f"{names(datasets)} {'comes' if len(datasets) == 1 else 'come'}"
