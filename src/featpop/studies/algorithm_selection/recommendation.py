"""Step 2: rank the candidates for a data set, by each strategy, and see how good that was."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.svm import SVR

from featpop.data.splitting.samples import Sample
from featpop.data.store.store import Store
from featpop.studies.algorithm_selection.meta_features import meta_features
from featpop.studies.algorithm_selection.settings import SUBSETS, TARGET
from featpop.studies.algorithm_selection.taxonomy import META_FEATURES, Taxonomy

STRATEGIES = {
    "rules": "the rules of thumb",
    "meta_learner": "the meta-learner",
    "best_on_average": "the best on average",
}
CONFIDENCE = 0.9


def publish_results(
    store: Store,
    samples: Sequence[Sample],
    scores: pd.DataFrame,
    roles: Sequence[tuple[str, str]],
    taxonomy: Taxonomy,
    task: str,
    resources: Sequence[str],
) -> dict[str, pd.DataFrame]:
    """`roles` has each sample's name, and whether it is of the repository, the target or new."""
    meta = pd.DataFrame(
        {"dataset": name, "role": role} | meta_features(sample)
        for (name, role), sample in zip(roles, samples, strict=True)
        if role == "new" or name in set(scores["dataset"])
    )
    # max_rows may have cut the target down.
    meta["all_rows"] = meta["rows"].mask(meta["role"] == TARGET, len(store) - store.training_rows)
    observed = observations(scores)
    ranked = recommendations(
        taxonomy,
        lambda name, rows: not taxonomy.objection(name, task, resources, rows),
        meta,
        observed,
    )
    found = {
        "splits": scores,
        "meta_features": meta,
        "observed": observed,
        "recommendations": ranked,
    }
    found |= {"efficiency": efficiency(ranked, observed), "recall": target_table(ranked, observed)}
    return found | {"comparison": against_average(found["efficiency"])}


def predicted(known: pd.DataFrame, recall: pd.DataFrame, meta: pd.Series) -> pd.Series:
    """The meta-learner. By data set, `known` has meta-features and `recall` each algorithm's."""
    features = list(META_FEATURES)
    X, new = known.loc[recall.index, features].to_numpy(float), [meta[features].to_numpy(float)]
    return recall.apply(
        lambda own: SVR(kernel="rbf", C=1, gamma="scale").fit(X, own).predict(new)[0]
    )


def recommend(
    taxonomy: Taxonomy,
    allowed: Callable[[str, float], bool],
    known: pd.DataFrame,
    recall: pd.DataFrame,
    meta: pd.Series,
) -> pd.DataFrame:
    """Each strategy's rank for each algorithm that a data set of this size allows."""
    rows = meta["all_rows"]
    among = [name for name in recall if allowed(name, rows)] or list(recall)
    whole = {"rows": rows, "rows_per_column": rows / meta["columns"]}
    ranking, why = taxonomy.rank(meta.to_dict() | whole, among)
    expected = predicted(known, recall[among], meta)
    table = pd.DataFrame(
        {
            "predicted_recall": expected.clip(0, 1),
            "rules_rank": pd.Series(range(1, len(among) + 1), ranking)[among],
            "meta_learner_rank": _ranks(expected),
            "best_on_average_rank": _ranks(recall[among].mean()),
            "why": why,
        }
    )
    return table.rename_axis("algorithm").reset_index()


def source_of(dataset: str) -> str:
    return "subsets" if dataset in SUBSETS else dataset


def recommendations(
    taxonomy: Taxonomy,
    allowed: Callable[[str, float], bool],
    meta: pd.DataFrame,
    observed: pd.DataFrame,
) -> pd.DataFrame:
    """For every data set, from the repository without that data set's source."""
    known = meta[meta["role"] == "repository"].set_index("dataset")
    recall = observed.pivot_table("observed_recall", "dataset", "algorithm", sort=False)
    found = []
    for _, own in meta.iterrows():
        hidden = source_of(own["dataset"]) if own["role"] == "repository" else None
        if others := [name for name in known.index if source_of(name) != hidden]:
            table = recommend(taxonomy, allowed, known, recall.loc[others], own)
            found.append(table.assign(dataset=own["dataset"], role=own["role"]))
    return pd.concat(found, ignore_index=True)


def observations(scores: pd.DataFrame) -> pd.DataFrame:
    """Means over the splits, with Bonferroni's simultaneous t intervals for each data set."""
    groups = scores.groupby(["dataset", "algorithm"], sort=False)
    table = groups.agg(
        observed_recall=("recall", "mean"),
        sd=("recall", "std"),
        false_alarms=("false_alarms", "mean"),
        seconds=("seconds", "mean"),
    )
    splits, tail = groups.size(), (1 - CONFIDENCE) / 2 / scores["algorithm"].nunique()
    margin, mean = (
        stats.t.isf(tail, splits - 1) * table["sd"] / np.sqrt(splits),
        table["observed_recall"],
    )
    rank = mean.groupby("dataset").rank(method="min", ascending=False).astype(int)
    return table.assign(
        low=(mean - margin).clip(0), high=(mean + margin).clip(upper=1), observed_rank=rank
    ).reset_index()


def efficiency(ranked: pd.DataFrame, observed: pd.DataFrame) -> pd.DataFrame:
    """Each strategy's first choice, its recall as a share of the best, and its rank correlation."""
    found = []
    joined = ranked[ranked["role"] != "new"].merge(observed, on=["dataset", "algorithm"])
    for dataset, own in joined.groupby("dataset", sort=False):
        best = own["observed_recall"].max()
        for strategy in STRATEGIES:
            first = own.loc[own[f"{strategy}_rank"].idxmin()]
            rho, p = spearman(own[f"{strategy}_rank"], own["observed_rank"])
            found.append(
                {"dataset": dataset, "source": source_of(dataset), "strategy": strategy}
                | first[["algorithm", "observed_recall", "false_alarms"]].to_dict()
                | {"efficiency": first["observed_recall"] / best if best else 1.0}
                | {"spearman": rho, "p": p}
            )
    return pd.DataFrame(found)


def spearman(one: Sequence[float], other: Sequence[float]) -> tuple[float, float]:
    """With its two-sided p from permutations: the usual approximation needs hundreds of ranks."""
    if min(len(set(one)), len(set(other))) < 2:
        return np.nan, np.nan
    method = stats.PermutationMethod(rng=np.random.default_rng(0))
    found = stats.pearsonr(stats.rankdata(one), stats.rankdata(other), method=method)
    return found.statistic, found.pvalue


def against_average(efficiencies: pd.DataFrame) -> pd.DataFrame:
    """Each strategy's lead over the best on average, with its 95% t interval over the sources.

    The target is left out, since the meta-learner trains on subsets of the same traffic.
    """
    efficiencies = efficiencies[efficiencies["dataset"] != TARGET]
    sources = efficiencies.groupby(["strategy", "source"])[["efficiency", "false_alarms"]].mean()
    found = []
    for strategy in STRATEGIES:
        own = sources.loc[strategy]
        lead = own["efficiency"] - sources.loc["best_on_average"]["efficiency"]
        margin = stats.t.isf(0.025, len(lead) - 1) * lead.sem()
        found.append(
            {"strategy": strategy, "sources": len(own), **own.mean(), "lead": lead.mean()}
            | {"low": lead.mean() - margin, "high": lead.mean() + margin}
            | {"wins": (lead > 0).sum(), "losses": (lead < 0).sum()}
        )
    return pd.DataFrame(found)


def target_table(ranked: pd.DataFrame, observed: pd.DataFrame) -> pd.DataFrame:
    own = observed[observed["dataset"] == TARGET].merge(
        ranked, how="left", on=["dataset", "algorithm"]
    )
    ranks = {f"{strategy}_rank": "Int64" for strategy in STRATEGIES}
    return own.drop(columns=["dataset", "role", "why"]).astype(ranks)


def _ranks(values: pd.Series) -> pd.Series:
    """1 for the highest. Ties go by the taxonomy's order."""
    return values.rank(method="first", ascending=False).astype(int)
