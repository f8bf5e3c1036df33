"""The benchmark of selectors: its statistics, its folds, its reruns and its manual."""

import re
import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, follow, loaded, need, run, store_of
from planted import benchmark_project, planted_network
from sklearn.metrics import confusion_matrix, f1_score

from featpop import Results
from featpop.components import Component
from featpop.errors import InputError
from featpop.studies.benchmark.multiclass import f1_by_class
from featpop.studies.benchmark.networks import prepare_network
from featpop.studies.benchmark.selection import select_lists, training_pools, with_decoys
from featpop.studies.benchmark.statistics import compare_with, mean_ranks, networks_needed

# The three selectors have the ranks 1, 2, 3 on five networks, and 2, 1, 3 on the last.
WORKED = pd.DataFrame(
    {
        "a": [0.90, 0.80, 0.70, 0.95, 0.85, 0.60],
        "b": [0.88, 0.77, 0.66, 0.90, 0.79, 0.61],
        "c": [0.80, 0.69, 0.58, 0.82, 0.71, 0.45],
    }
)


def test_ranks_and_friedmans_test_against_a_worked_example():
    """The rank sums 7, 11 and 18 give 12 / (6 * 3 * 4) * 494 - 3 * 6 * 4 = 31 / 3.

    With two degrees of freedom, the chi-squared distribution's tail is exp(-x / 2).
    """
    ranks = pd.DataFrame(mean_ranks(WORKED))
    assert ranks["mean_rank"].tolist() == pytest.approx([7 / 6, 11 / 6, 3])
    assert ranks["friedman_p"].tolist() == pytest.approx([np.exp(-31 / 6)] * 3)


def test_wilcoxon_and_holm_against_a_worked_example():
    """Of the 64 patterns of signs, two are as extreme as six wins, and four as one small loss."""
    tests = pd.DataFrame(compare_with(WORKED, "a")).set_index("selector")
    assert tests["p"].to_dict() == pytest.approx({"b": 4 / 64, "c": 2 / 64})
    assert tests["p_holm"].to_dict() == pytest.approx({"b": 4 / 64, "c": 4 / 64})
    assert tests.loc["b", ["difference", "wins", "losses"]].tolist() == pytest.approx(
        [0.19 / 6, 5, 1]
    )


def test_selectors_that_tie_share_their_rank_and_do_not_differ():
    tied = WORKED.assign(b=WORKED["a"], c=WORKED["a"])
    assert [(row["mean_rank"], row["friedman_p"]) for row in mean_ranks(tied)] == [(2, 1)] * 3
    assert [row["p_holm"] for row in compare_with(tied, "a")] == [1, 1]


@pytest.mark.parametrize("n_others", [1, 2, 9])
def test_with_fewer_networks_than_needed_no_win_is_significant(n_others):
    def lowest_p(n_networks):
        others = {f"other {i}": -np.arange(1.0, n_networks + 1) for i in range(n_others)}
        return min(row["p_holm"] for row in compare_with(pd.DataFrame(others).assign(a=0), "a"))

    needed = networks_needed(n_others)
    assert lowest_p(needed) < 0.05 < lowest_p(needed - 1)


def test_f1_by_class_equals_scikit_learns():
    rng = np.random.default_rng(0)
    true, predicted = rng.choice([*"abc"], 200), rng.choice([*"ab"], 200)
    pairs = pd.DataFrame(product("abc", repeat=2), columns=["true_class", "predicted_class"])
    confusion = pairs.assign(fold=0, rows=confusion_matrix(true, predicted).ravel())
    expected = f1_score(true, predicted, average=None, zero_division=0)
    assert f1_by_class(confusion, ["fold"])["f1"].tolist() == pytest.approx(expected)


def prepared_from(folder, table, **options):
    """Prepare a table as a network with three folds, and return it with its table of attacks."""
    table.to_csv(folder / "a.csv", index=False)
    store = store_of(folder, [folder / "a.csv"], format="table", label="kind", **options)
    return prepare_network(store, "a", {}, ["ok"], folds=3, repeats=1, max_rows=500, seed=0)


@pytest.mark.parametrize(("n_hosts", "split"), [(30, "groups"), (1, "time")])
def test_each_network_gets_its_strictest_usable_split(tmp_path, n_hosts, split):
    table = planted_network(0)
    table["host"] = np.random.default_rng(0).integers(n_hosts, size=len(table))
    table["start"] = 1_700_000_000 + 10 * np.arange(len(table))
    _, attacks = prepared_from(tmp_path, table, groups=["host"], time=["start"])
    assert set(attacks["split"]) == {split}


def test_an_attack_with_too_few_rows_is_left_out_and_listed(tmp_path):
    table = planted_network(0)
    table.loc[:2, "kind"] = "rare"
    prepared, attacks = prepared_from(tmp_path, table)
    assert set(prepared.datasets.attacks) == {"flood", "scan"}
    assert attacks.query("not tested")["dataset"].tolist() == ["rare"]


def test_no_selector_sees_a_test_row(tmp_path):
    prepared, _ = prepared_from(tmp_path, planted_network(0))
    for split in prepared.splits:
        rows = np.concatenate([pool.sample.rows for pool in training_pools(prepared.pools, split)])
        assert len(rows) > 500
        assert not split.tests(rows).any()


def test_decoys_keep_the_values_of_a_column_and_lose_its_signal(tmp_path):
    prepared, _ = prepared_from(tmp_path, planted_network(0))
    sample = with_decoys(prepared.pools, np.random.default_rng(0))[0].sample
    real, decoy = (
        sample.only([name]).values[:, 0] for name in ("planted_0a", " decoy of planted_0a")
    )
    assert sorted(real) == sorted(decoy)
    assert (
        abs(np.corrcoef(decoy, sample.attack)[0, 1]) < 0.15 < np.corrcoef(real, sample.attack)[0, 1]
    )


@pytest.mark.parametrize("selector", ["shortlist", "paper", "rfe"])
def test_built_in_selectors_find_the_planted_features(tmp_path, selector):
    prepared, _ = prepared_from(tmp_path, planted_network(0))
    lists, runs = select_lists(prepared, "a", Component(selector), [2], decoy_runs=1)
    assert set(lists["feature"]) == {"planted_0a", "planted_0b"}
    assert runs["n_decoys_listed"].tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ("{selectors: [rfe], reference: rfee}", "did you mean 'rfe'"),
        ("{selectors: [rfe, all]}", "always tested"),
        ("{selectors: [{name: shortlist, params: {size: 3}}]}", "takes no params"),
    ],
)
def test_refused_settings(tmp_path, section, message):
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, f"name: a\nnetworks: {{a: {{files: a.csv}}}}\nbenchmark: {section}")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A run on seven synthetic networks that share no planted feature."""
    project = benchmark_project(tmp_path_factory.mktemp("benchmark"), n_networks=7)
    project.run()
    return project


@pytest.mark.workflow
def test_a_selector_that_knows_the_plants_wins_and_a_random_one_loses(finished):
    results = Results(finished.results)
    for metric in ("auc", "macro_f1"):
        ranks = results.table("benchmark/ranks", metric=metric).set_index("selector")["mean_rank"]
        assert ranks.to_dict() == {"knows": 1, "random": 2}
    (test,) = results.table("benchmark/comparison", metric="auc").itertuples()
    assert (test.selector, test.p_holm) == ("random", 2 / 2**7)
    assert "significantly better than random" in " ".join(results.summary.split())
    behaviour = results.table("benchmark/selectors").groupby("selector")
    assert (
        behaviour["stability"].mean()["knows"] == 1 > 0.5 > behaviour["stability"].mean()["random"]
    )
    assert behaviour["decoy_picks"].sum()["random"] > 0


@pytest.mark.workflow
def test_the_confusion_matrices_count_every_row_once(finished):
    confusion = finished.read("benchmark/confusion").query("network == 'n0' and selector == 'all'")
    expected = planted_network(0)["kind"].replace("ok", "normal").value_counts()
    assert confusion.groupby("true_class")["rows"].sum().to_dict() == pytest.approx(dict(expected))


@pytest.mark.workflow
@pytest.mark.parametrize("added", ["selector", "classifier", "network"])
def test_an_addition_reruns_only_its_own_jobs_and_the_tables(finished, tmp_path, added):
    project = finished.copy(tmp_path)
    if added == "selector":
        project.config["benchmark"]["selectors"].append("chi2")
        expected = {"benchmark_select": 7, "benchmark_evaluate": 7}
    elif added == "classifier":
        project.config["benchmark"]["classifiers"].append("naive_bayes")
        expected = {"benchmark_evaluate": 21}
    else:
        planted_network(7).to_csv(tmp_path / "n7.csv", index=False)
        project.config["networks"]["n7"] = project.config["networks"]["n0"] | {"files": "n7.csv"}
        expected = dict.fromkeys(
            ["ingest", "network_store", "benchmark_network", "column_roles"], 1
        )
        expected |= {"benchmark_select": 2, "benchmark_evaluate": 3}
    assert project.planned() == expected | {
        "benchmark_gather": 1,
        "benchmark_section": 1,
        "report": 1,
    }


@pytest.mark.workflow
def test_the_manual_takes_a_ranker_and_three_files_to_a_paper(shared, tmp_path):
    need("pdflatex")
    shutil.copy(shared / "ids2018/sample.csv", tmp_path / "cic.csv")
    shutil.copy(shared / "unsw-nb15/testing_set_excerpt.csv.gz", tmp_path / "unsw.csv.gz")
    shutil.copy(shared / "zeek/iot23_34-1.conn.log.labeled.gz", tmp_path / "conn.log.gz")
    printed = " ".join("".join(follow(ROOT / "docs/benchmark.md", tmp_path)).split())
    assert "Failed checks: Enough data sets" in printed
    assert not re.findall(r"Overfull \\hbox|undefined", (tmp_path / "paper.log").read_text())
    text = " ".join(run(["pdftotext", "paper.pdf", "-"], tmp_path).split())
    for shown in ("Mean rank", "Critical-difference", "mine (", "rankers.spread", "Wilcoxon"):
        assert shown in text
