"""What this run found, beside what the paper published."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from featpop.io.sources import official
from featpop.report.table import Table
from featpop.selection import ListName
from featpop.studies.popularity.report.results import CLAIMED, PopularityResults

FOUR = ["Flow_Bytes_s", "Flow_IAT_Max", "Fwd_IAT_Std", "Fwd_IAT_Total"]

Claim = tuple[str, object, object]
"""What is claimed, the published value and the observed one."""


def claims(results: PopularityResults) -> Iterator[Table]:
    """One table, if the run is of the paper's three attacks. Findings need its settings too."""
    if not results.web_attacks:
        return
    found = list(_counts(results))
    settings = results.settings
    as_published = (
        len(settings.rankers),
        settings.top_n[0],
        settings.fst_a,
        settings.ds_a,
    )
    if "paper" in settings.methods and as_published == (7, 20, [4, 5, 6, 7], [2, 3]):
        found += [*_lists(results), *_performance(results)]
        rates = results.rates(ListName("paper", 4, 2)).reindex(FOUR, fill_value=0)
        found += [
            (
                f"{feature} on the 2/3 & 4/7 list, real / shuffled labels",
                None,
                f"{real:.0%} / {chance:.0%}",
            )
            for feature, real, chance in rates.itertuples()
        ]
    is_official = {part.sha256 for part in results.store.files} == set(official.SHA256.values())
    yield Table(
        "published",
        "This run beside the paper",
        ["Claim", "Published", "Observed", "Same"],
        [[what, a, b, None if a is None else "yes" if a == b else "no"] for what, a, b in found],
        "The input is the ten official files."
        if is_official
        else "The input is not the ten official files, so differences are to be expected.",
    )


def _counts(results: PopularityResults) -> Iterator[Claim]:
    outcomes = sum((Counter(part.outcomes) for part in results.store.files), Counter[str]())
    headers = outcomes["repeated header"]
    yield "Records, without repeated headers", 16_232_943, outcomes.total() - headers
    yield "Repeated headers", 59, headers
    yield "Rows with a negative value", 15, outcomes["negative value"]
    yield "Rows with a value that is not finite", 95_760, outcomes["not finite"]
    yield "Features", 66, len(results.store.features)
    attacks = results.table("data/datasets").set_index("dataset")["attack_rows"]
    for label, rows in CLAIMED.items():
        yield f"Rows of {label}", rows, int(attacks[results.web_attacks[label]])


def _lists(results: PopularityResults) -> Iterator[Claim]:
    def features(fst_a: int, ds_a: int) -> list[str]:
        return results.features(ListName("paper", fst_a, ds_a))

    def text(names: list[str]) -> str:
        return ", ".join(sorted(set(names))) or "none"

    brute_force, sql, xss = (results.web_attacks[label] for label in CLAIMED)
    agreed = results.table("agreement", method="paper", dataset=brute_force, fst_a=4)
    yield "Features of brute force at 4/7", 11, len(agreed)
    yield (
        "Of its four, on the 2/3 & 4/7 list",
        text(FOUR),
        text([f for f in features(4, 2) if f in FOUR]),
    )
    yield "The 3/3 & 5/7 list", text(FOUR), text(features(5, 3))
    yield "The 2/3 & 6/7 list", "Flow_IAT_Max", text(features(6, 2))
    yield "Stricter lists", "none", text(features(6, 3) + features(7, 2))
    for fst_a in (4, 5):
        pairs = results.table("similarity", method="paper", fst_a=fst_a).query(
            "dataset_a < dataset_b"
        )
        best = pairs[pairs["jaccard"] == pairs["jaccard"].max()]
        alike = "; ".join(f"{row.dataset_a}, {row.dataset_b}" for row in best.itertuples())
        yield f"Most alike at {fst_a}/7", text([sql, xss]), alike or "none"


def _performance(results: PopularityResults) -> Iterator[Claim]:
    auc = {
        name: scores.groupby(["classifier", "dataset"])["auc"].mean()
        for name, scores in results.evaluated("paper").items()
        if name.method in ("all", "paper")
    }
    if ListName("paper", 4, 2) not in auc:
        return
    lists = pd.concat(auc.values(), axis=1)
    everything = auc[ListName("all")]
    loss, bound = (everything - auc[ListName("paper", 4, 2)]).max(), "at most 0.02"
    yield "Largest AUC loss of the 2/3 & 4/7 list", bound, bound if loss <= 0.02 else f"{loss:.3f}"
    wins = (lists.max(axis=1) > everything).sum()
    yield "Cases where a list beats all features", "5 of 15", f"{wins} of {len(everything)}"
    yield "Best classifier", "lightgbm", lists.mean(axis=1).groupby("classifier").mean().idxmax()
