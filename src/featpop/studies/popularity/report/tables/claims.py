"""Build the table that sets what this run found beside what the paper published."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from featpop.io.sources import official
from featpop.report.table import Table
from featpop.selection import ListName
from featpop.studies.popularity.report.results import PAPER_ATTACK_ROWS, PopularityResults
from featpop.studies.popularity.settings import Popularity

PAPER_FEATURES = ["Flow_Bytes_s", "Flow_IAT_Max", "Fwd_IAT_Std", "Fwd_IAT_Total"]
"""The four features that the paper finds for all three attacks."""
LOOSEST_PAPER_LIST = ListName("paper", fst_a=4, ds_a=2)


class Claim(NamedTuple):
    """One row of the table: a value from the paper, and the same value from this run."""

    description: str
    published: object
    """None where the paper gives no value."""
    observed: object

    @property
    def agreement_word(self) -> str | None:
        """`yes` or `no` for whether the two values are equal, or None if only one exists."""
        if self.published is None:
            return None
        return "yes" if self.published == self.observed else "no"


def claims_tables(results: PopularityResults) -> Iterator[Table]:
    """Yield the table of claims if the run is of the paper's three attacks, and otherwise nothing.

    The counts of rows are always compared. Lists and scores are compared only if the run also has
    the paper's settings for the vote.
    """
    if not results.web_attacks:
        return
    claims = list(_count_claims(results))
    if _votes_as_published(results.settings):
        claims += _list_claims(results)
        claims += _performance_claims(results)
        claims += _chance_observations(results)
    header = ["Claim", "Published", "Observed", "Same"]
    rows = [[*claim, claim.agreement_word] for claim in claims]
    if {file.sha256 for file in results.store.files} == set(official.SHA256.values()):
        note = "The input is the ten official files."
    else:
        note = "The input is not the ten official files, so differences are to be expected."
    yield Table("published", "This run beside the paper", header, rows, note)


def _votes_as_published(settings: Popularity) -> bool:
    """Return whether the run takes the paper's vote, with the paper's numbers."""
    return (
        "paper" in settings.methods
        and len(settings.rankers) == 7
        and settings.top_n[0] == 20
        and settings.fst_a == [4, 5, 6, 7]
        and settings.ds_a == [2, 3]
    )


def _count_claims(results: PopularityResults) -> Iterator[Claim]:
    """Yield the claims on the numbers of rows and features."""
    outcomes = Counter[str]()
    for ingested_file in results.store.files:
        outcomes += Counter(ingested_file.outcomes)
    n_headers = outcomes["repeated header"]
    yield Claim("Records, without repeated headers", 16_232_943, outcomes.total() - n_headers)
    yield Claim("Repeated headers", 59, n_headers)
    yield Claim("Rows with a negative value", 15, outcomes["negative value"])
    yield Claim("Rows with a value that is not finite", 95_760, outcomes["not finite"])
    yield Claim("Features", 66, len(results.store.features))
    attack_rows = results.table("data/datasets").set_index("dataset")["attack_rows"]
    for label, published_rows in PAPER_ATTACK_ROWS.items():
        observed_rows = int(attack_rows[results.web_attacks[label]])
        yield Claim(f"Rows of {label}", published_rows, observed_rows)


def _list_claims(results: PopularityResults) -> Iterator[Claim]:
    """Yield the claims on the agreement lists, the popularity lists and the similarities."""

    def listed(fst_a: int, ds_a: int) -> list[str]:
        return results.features(ListName("paper", fst_a, ds_a))

    brute_force, sql, xss = (results.web_attacks[label] for label in PAPER_ATTACK_ROWS)
    agreement_list = results.table("agreement", method="paper", dataset=brute_force, fst_a=4)
    yield Claim("Features of brute force at 4/7", 11, len(agreement_list))

    paper_features = _as_text(PAPER_FEATURES)
    on_loosest_list = set(PAPER_FEATURES) & set(results.features(LOOSEST_PAPER_LIST))
    yield Claim("Of its four, on the 2/3 & 4/7 list", paper_features, _as_text(on_loosest_list))
    yield Claim("The 3/3 & 5/7 list", paper_features, _as_text(listed(fst_a=5, ds_a=3)))
    yield Claim("The 2/3 & 6/7 list", "Flow_IAT_Max", _as_text(listed(fst_a=6, ds_a=2)))
    on_stricter_lists = listed(fst_a=6, ds_a=3) + listed(fst_a=7, ds_a=2)
    yield Claim("Stricter lists", "none", _as_text(on_stricter_lists))

    for fst_a in (4, 5):
        yield Claim(f"Most alike at {fst_a}/7", _as_text([sql, xss]), _most_alike(results, fst_a))


def _most_alike(results: PopularityResults, fst_a: int) -> str:
    """Name the pair of datasets whose agreement lists are most alike, or all pairs that tie."""
    pairs = results.table("similarity", method="paper", fst_a=fst_a).query("dataset_a < dataset_b")
    best_pairs = pairs[pairs["jaccard"] == pairs["jaccard"].max()]
    phrases = [f"{pair.dataset_a}, {pair.dataset_b}" for pair in best_pairs.itertuples()]
    return "; ".join(phrases) or "none"


def _performance_claims(results: PopularityResults) -> Iterator[Claim]:
    """Yield the claims on AUC, if the loosest list was evaluated under the paper's protocol."""
    auc_by_list = {
        name: scores.groupby(["classifier", "dataset"])["auc"].mean()
        for name, scores in results.scores_by_list("paper").items()
        if name.method in ("all", "paper")
    }
    if LOOSEST_PAPER_LIST not in auc_by_list:
        return
    auc = pd.concat(auc_by_list.values(), axis=1)
    auc_of_all_features = auc_by_list[ListName("all")]

    largest_loss = (auc_of_all_features - auc_by_list[LOOSEST_PAPER_LIST]).max()
    published_loss = "at most 0.02"
    observed_loss = published_loss if largest_loss <= 0.02 else f"{largest_loss:.3f}"
    yield Claim("Largest AUC loss of the 2/3 & 4/7 list", published_loss, observed_loss)

    n_wins = (auc.max(axis=1) > auc_of_all_features).sum()
    n_cases = len(auc_of_all_features)
    yield Claim("Cases where a list beats all features", "5 of 15", f"{n_wins} of {n_cases}")

    best_classifier = auc.mean(axis=1).groupby("classifier").mean().idxmax()
    yield Claim("Best classifier", "lightgbm", best_classifier)


def _chance_observations(results: PopularityResults) -> Iterator[Claim]:
    """Yield how often each of the paper's features is listed with real and with shuffled labels."""
    rates = results.listing_rates(LOOSEST_PAPER_LIST).reindex(PAPER_FEATURES, fill_value=0)
    for feature, rate, chance_rate in rates.itertuples():
        description = f"{feature} on the 2/3 & 4/7 list, real / shuffled labels"
        yield Claim(description, None, f"{rate:.0%} / {chance_rate:.0%}")


def _as_text(names: Iterable[str]) -> str:
    """Return the distinct names in alphabetical order, so that equal sets give equal text."""
    return ", ".join(sorted(set(names))) or "none"
