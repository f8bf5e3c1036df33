"""The verdicts on the papers' claims, against worked examples and simulations."""

from importlib import import_module
from inspect import signature
from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, SMALLEST, WEB, loaded, store_of
from scipy import stats

from featpop.io.sources import official
from featpop.learners.catalog import PAPER_CLASSIFIERS
from featpop.report.reproduction.claims import Claim, Paper
from featpop.report.reproduction.ids2018 import WebAttackRun
from featpop.report.reproduction.tolerances import Number, Outcome
from featpop.report.reproduction.verdicts import COLUMNS, PaperRun, publish_reproduction
from featpop.report.results import Results
from featpop.selection.pools import scopes
from featpop.studies.algorithm_selection import reproduction as selection
from featpop.studies.ccaid import reproduction as ccaid
from featpop.studies.ccaid.split_results import SplitResults
from featpop.studies.popularity.report import reproduction as popularity
from featpop.studies.popularity.report.results import PopularityResults
from featpop.studies.sampling import reproduction as sampling
from featpop.studies.uiad import reproduction as uiad

STUDIES = {
    "popularity.report": "PopularityRun",
    "sampling": "SamplingRun",
    "ccaid": "CcaidRun",
    "uiad": "UiadRun",
    "algorithm_selection": "SelectionRun",
}


def claim(published, needs=(), **keys):
    return Claim(claim="A value", source="Table 1", published=published, needs=needs, **keys)


def results_with(study, config, results_class=Results, **tables):
    config = {"name": "run", "studies": [study], **config}
    config["data"] = {"source": None, "where": {}, "drop": [], "keep": [], **config["data"]}
    results = results_class.load(study=study, config=config)
    for name, table in tables.items():
        results = results.with_table(name, pd.DataFrame(table))
    return results


def verdicts_of(published):
    return published["reproduction"].set_index("claim")["verdict"]


@pytest.mark.parametrize(
    ("published", "value", "agrees"),
    [
        ("0.98", 0.9849, True),
        ("0.98", 0.9851, False),
        ("0.980", 0.9849, False),
        ("99.55%", 0.99554, True),
        ("99.55%", 0.99556, False),
        ("14,429", 14429.1, True),
        ("66", 65, False),
    ],
)
def test_rounding_allows_half_of_the_last_digit(published, value, agrees):
    assert Number.exact(value).compare(claim(published)).agrees == agrees


@pytest.mark.parametrize("kind", ["repeated", "mean", "rate"])
def test_a_faithful_repetition_is_in_range_95_times_in_100(kind):
    rng, in_range = np.random.default_rng(0), []
    for _ in range(4000):
        ours, theirs = rng.normal(50, 3, (2, 8))
        if kind == "repeated":
            number, published = Number.repeated(ours[0], ours, "draws"), theirs[0]
        elif kind == "mean":
            number, published = Number.mean(ours, "splits"), theirs.mean()
        else:
            our_rate, published = rng.binomial(30_000, 0.995, 2) / 30_000
            number = Number.rate(our_rate, 30_000)
        in_range.append(number.low <= published <= number.high)
    assert np.mean(in_range) == pytest.approx(0.95, abs=0.012)


def test_a_bound_differs_only_if_the_whole_range_breaks_it():
    at_most, at_least = claim("0.02", bound="at most"), claim("95%", bound="at least")
    assert Number(0.03, 0.019, 0.04, "folds").compare(at_most).agrees
    assert not Number(0.03, 0.021, 0.04, "folds").compare(at_most).agrees
    assert Number(0.94, 0.92, 0.96, "runs").compare(at_least).agrees
    assert not Number(0.94, 0.931, 0.949, "runs").compare(at_least).agrees


@pytest.mark.parametrize(("matches", "agrees"), [(0, False), (1, False), (2, True)])
def test_an_outcome_must_occur_in_one_undersample_in_twenty(matches, agrees):
    repetitions = ["no"] * (21 - matches) + ["yes"] * matches
    assert Outcome("no", repetitions, "undersamples").compare(claim("yes")).agrees == agrees


class ToyRun(PaperRun):
    def __init__(self, on_papers_data=True):
        self.on_papers_data = on_papers_data

    def has_papers_data(self):
        return self.on_papers_data

    def is_sample(self):
        return True

    def inputs(self):
        return {"five": False, "rows": True}

    def count(self, value):
        return Number.exact(value)


TOY_PAPER = Paper(
    citation="Someone, 2020",
    inputs={"five": "five classifiers", "rows": "all rows"},
    claims=[
        claim("7", ["five", "rows"], measure="count", of={"value": 7}),
        claim("7", ["rows"], measure="count", of={"value": 7}),
        claim("7", ["rows"], measure="count", of={"value": 8}),
    ],
)


def test_the_verdicts_table_and_totals():
    published = publish_reproduction(results_with("toy", {"data": {}}), TOY_PAPER, ToyRun())
    table = published["reproduction"]
    assert list(table["verdict"]) == ["not_testable", "reproduced", "differs"]
    assert list(table["observed"].fillna("")) == ["", "7", "8"]
    assert table["reason"][0] == "It needs five classifiers."
    for fact in ("3 claims", "sample", "1 reproduced", "1 different", "1 not testable"):
        assert fact in published["section"]["reproduction"]
    assert "toy/tables/reproduction.csv" in published["files"]


@pytest.mark.parametrize(("source", "on_papers_data"), [(None, False), ("demo", True)])
def test_other_data_and_the_demo_show_nothing(source, on_papers_data):
    results = results_with("toy", {"data": {"source": source}})
    published = publish_reproduction(results, TOY_PAPER, ToyRun(on_papers_data))
    assert list(published["reproduction"]) == COLUMNS
    assert published["reproduction"].empty
    assert not published["files"]
    assert not published["section"]["items"]
    assert not published["section"]["reproduction"]


@pytest.mark.parametrize("study", STUDIES)
def test_each_claim_can_be_observed(study):
    module = import_module(f"featpop.studies.{study}.reproduction")
    claims = module.PAPER.claims
    assert len({entry.claim for entry in claims}) == len(claims)
    assert {need for entry in claims for need in entry.needs} == set(module.PAPER.inputs)
    for entry in claims:
        if entry.measure:
            method = getattr(getattr(module, STUDIES[study]), entry.measure)
            signature(method).bind("self", **entry.of)


def test_the_counts_of_the_official_files(shared, tmp_path, monkeypatch):
    """The sample stands in for the official files, with one header repeated."""
    lines = (shared / "ids2018/sample.csv").read_text().splitlines()
    (tmp_path / "day.csv").write_text("\n".join([*lines, lines[0], lines[1]]))
    store = store_of(tmp_path / "store", [tmp_path / "day.csv"])
    run = WebAttackRun(results_with("toy", {"data": {"format": "cic-ids2018"}}), store)
    assert run.records().value == 8878
    assert run.dropped("repeated header").value == 1
    assert run.dropped("not finite").value == 36
    assert not run.inputs()["official_files"]
    monkeypatch.setattr(official, "SHA256", {"day.csv": store.files[0].sha256})
    assert run.inputs()["official_files"]


def test_a_part_of_the_attacks_is_a_sample_and_more_is_other_data(shared, tmp_path):
    sample = pd.read_csv(shared / "ids2018/sample.csv", dtype=str)
    results = results_with("toy", {"data": {"format": "cic-ids2018"}})

    def run_on(rows):
        rows.to_csv(tmp_path / "day.csv", index=False)
        return WebAttackRun(results, store_of(tmp_path / "store", [tmp_path / "day.csv"]))

    half = run_on(sample[::2])
    assert half.has_papers_data()
    assert not half.inputs()["attack_rows"]
    assert not run_on(pd.concat([sample, sample])).has_papers_data()
    assert not run_on(sample[sample["Label"] != "SQL Injection"]).has_papers_data()


def test_ccaid_is_compared_on_the_papers_split():
    counts = {"tp": 14_234, "fn": 66, "fp": 154, "tn": 15_250}
    rates = {"accuracy": 0.9926, "precision": 0.9893, "recall": 0.9954, "fpr": 0.01, "fnr": 0.0046}
    engine = {"classifier": "binary_engine", "features": "selected", **counts, **rates}
    config = {"data": {"format": "nsl-kdd"}, "datasets": {"attack": []}}
    results = results_with(
        "ccaid",
        config | {"ccaid": {"top_n": 20, "classifiers": []}},
        SplitResults,
        sizes={"split": ["official", "paper"], "rows": 148_517, "of": 148_517},
        rankings={"split": "paper", "feature": ["service", "duration"], "selected": [True, False]},
        evaluation=[engine | {"split": "official", "recall": 0.6}, engine | {"split": "paper"}],
    )
    verdicts = verdicts_of(ccaid.reproduce(results))
    assert verdicts["Recall of the binary engine"] == "reproduced"
    assert verdicts["False positive rate of the binary engine"] == "differs"
    assert verdicts["HEFSM selects service (F3)"] == "reproduced"
    assert verdicts["HEFSM selects duration (F1)"] == "differs"
    assert verdicts["Accuracy of the random forest on all features"] == "not_testable"


def test_uiad_is_compared_only_on_the_data_set_that_it_ran_on():
    data = {"format": "iscx2012", "truth": None, "where": {"destination": ["192.168.5.122"]}}
    runs = {"model": ["uiad_as_published"] * 2 + ["statistical"] * 2, "tp": 28_000, "fn": 329}
    runs |= {"detection_rate": [0.9965, 0.9967] * 2, "false_alarm_rate": [0.035, 0.0351] * 2}
    tables = {"runs": runs, "features": {"stage": "wrapper", "run": [0, 1] * 4}}
    results = results_with("uiad", {"data": data, "uiad": {"runs": 2}}, **tables)
    verdicts = verdicts_of(uiad.reproduce(results))
    assert set(verdicts.filter(like="DARPA")) == {"not_testable"}
    differing = list(verdicts.index[verdicts == "differs"])
    assert differing == [
        "False-alarm rate on ISCX 2012",
        "Bound on the false-alarm rate on ISCX 2012",
    ]
    results.config["data"]["format"] = "nsl-kdd"
    assert uiad.reproduce(results)["reproduction"].empty


def test_algorithms_whose_recalls_overlap_may_swap_ranks():
    recalls = {"random_forest": 0.982, "decision_tree": 0.975, "svm": 0.961, "svr": 0.9608}
    recalls["naive_bayes"] = 0.7
    noise = stats.norm.ppf(np.linspace(0.03, 0.97, 20), scale=0.003)
    splits = [
        {"dataset": "target", "algorithm": name, "recall": recall + error}
        for name, recall in recalls.items()
        for error in noise
    ]
    ranks = {"observed_rank": range(1, 6), "observed_recall": list(recalls.values())}
    results = results_with(
        "algorithm_selection",
        {"data": {"format": "nsl-kdd"}, "algorithm_selection": {"max_rows": 30_000}},
        splits=splits,
        recall={"algorithm": list(recalls), **ranks},
        meta_features=[{"dataset": "target", "role": "target", "rows": 22_544, "all_rows": 22_544}],
    )
    verdicts = verdicts_of(selection.reproduce(results))
    assert set(verdicts.filter(like="observed recall")) == {"reproduced"}
    assert list(verdicts.index[verdicts == "differs"]) == ["Mean recall of naive Bayes"]
    assert set(verdicts.filter(like="meta-learner")) == {"not_testable"}


@pytest.fixture
def web_store(shared, tmp_path):
    return store_of(tmp_path / "store", [shared / "ids2018/sample.csv"])


def test_the_main_papers_claims_on_planted_lists_and_scores(web_store, tmp_path):
    """Every real undersample gives the paper's Table 6, and every list loses 0.03 AUC."""
    four = ["Flow_Bytes_s", "Flow_IAT_Max", "Fwd_IAT_Std", "Fwd_IAT_Total"]
    real = [scope.name for scope in scopes(draws=20) if scope.kind != "shuffled"]
    shuffled = [scope.name for scope in scopes(draws=20) if scope.kind == "shuffled"]

    def grid(**columns):
        return pd.DataFrame(product(*columns.values()), columns=list(columns))

    vote = {"method": ["paper"], "feature": four}
    lists = pd.concat(
        [
            grid(scope=real, fst_a=[5], ds_a=[3], **vote),
            grid(scope=shuffled, fst_a=[7], ds_a=[2], **vote),
        ]
    )
    agreement = grid(scope=real, fst_a=[4], dataset=["sql", "xss"], **vote)
    cases = {"protocol": ["paper"], "classifier": PAPER_CLASSIFIERS, "dataset": list(WEB)}
    cases |= {"fst_a": [4], "ds_a": [2]}
    scores = grid(method=["all", "paper"], repeat=range(10), **cases)
    scores["auc"] = np.where(scores["method"] == "all", 0.95, 0.92)
    scores.loc[scores["classifier"] == "catboost", "auc"] += 0.01
    losses = grid(method=["paper"], **cases).assign(difference=-0.03, low=-0.035, high=-0.025)
    config = loaded(tmp_path, SMALLEST).model_dump()
    results = results_with(
        "popularity", config, PopularityResults, evaluation=scores, comparison=losses
    )
    results.store = web_store

    claims = popularity.reproduce(results, agreement, lists)["reproduction"].set_index("source")
    assert set(claims["verdict"][["Table 6", "Table 8", "Table 9"]]) == {"reproduced"}
    assert list(claims["observed"]["Table 13"]) == ["65", "0.030", "0.030", "0"]
    assert set(claims["verdict"][["Table 10", "Table 13", "Conclusion"]]) == {"differs"}

    results.config["popularity"]["classifiers"] = ["catboost", "lightgbm"]
    verdicts = verdicts_of(popularity.reproduce(results, agreement, lists))
    assert verdicts["The best classifier"] == "not_testable"


@pytest.mark.parametrize("reaches_every_ratio", [True, False])
def test_the_analysis_of_variance_needs_all_eight_ratios(web_store, tmp_path, reaches_every_ratio):
    config = loaded(tmp_path, (ROOT / "config/sampling.yaml").read_text()).model_dump()
    ratios = {"ratio": config["sampling"]["ratios"], "reachable": [reaches_every_ratio] * 8}
    anova = {"term": ["ratio", "classifier", "ratio:classifier"], "p": [0.001, 0.04, 0.06]}
    tags = {"dataset": "web", "metric": "auc"}
    results = results_with("sampling", config, ratios=ratios | tags, anova=anova | tags)
    verdicts = list(verdicts_of(sampling.reproduce(results, web_store))[-3:])
    if reaches_every_ratio:
        assert verdicts == ["reproduced", "reproduced", "differs"]
    else:
        assert verdicts == ["not_testable"] * 3
