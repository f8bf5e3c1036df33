"""Check the worked example of docs/method.md with featpop's own vote."""

import re

import numpy as np
import pandas as pd
from helpers import ROOT

from featpop.selection.voting import agree, popular


def example_tables() -> list[pd.DataFrame]:
    """Return the tables of the worked example as text, each indexed by its first column."""
    page = (ROOT / "docs/method.md").read_text(encoding="utf-8").replace("`", "")
    section = page.split("\n## A worked example\n")[1].split("\n## ")[0]
    tables = []
    for block in re.findall(r"(?:^\|.*\n)+", section, re.MULTILINE):
        header, _, *rows = (line.strip("| ").split(" | ") for line in block.splitlines())
        tables.append(pd.DataFrame(rows, columns=header).set_index(header[0]))
    return tables


def test_the_worked_example_is_what_the_vote_gives():
    settings, best_features, ranker_votes, attack_votes = example_tables()
    top_n, fst_a, ds_a = settings["Value"][["top_n", "fst_a", "ds_a"]].astype(int)
    n_attacks = len(best_features)
    rankings = pd.DataFrame(
        {"dataset": attack, "ranker": ranker, "feature": feature, "rank": rank}
        for (attack, ranker), cell in best_features.stack().items()
        for rank, feature in enumerate(cell.split(", "), start=1)
    ).assign(scope="all", method="paper", p=np.nan)
    assert rankings.groupby(["dataset", "ranker"]).size().eq(top_n).all()

    # With a threshold of one, the vote returns the count of every feature that has any votes.
    votes = agree(rankings, top_n, fst_a=1).set_index(["dataset", "feature"])["votes"]
    shown_votes = ranker_votes.drop(columns="Agreement list").astype(int).stack()
    assert shown_votes[shown_votes > 0].to_dict() == votes.to_dict()

    agreement = agree(rankings, top_n, fst_a)
    agreement_lists = agreement.groupby("dataset")["feature"].agg(", ".join)
    assert ranker_votes["Agreement list"].to_dict() == agreement_lists.to_dict()

    counts = popular(agreement, ds_a=1, datasets=n_attacks).set_index("feature")["datasets"]
    shown_counts = attack_votes["Agreement lists"].astype(int)
    assert shown_counts[shown_counts > 0].to_dict() == counts.to_dict()

    shown_list = attack_votes.index[attack_votes["On the popularity list"] == "yes"]
    assert set(shown_list) == set(popular(agreement, ds_a, n_attacks)["feature"])
