"""Run the whole study on a sample of CSE-CIC-IDS2018 that holds all its web attacks."""

import pytest
from helpers import Project, detected

from featpop.detection.file_format import load

pytestmark = pytest.mark.workflow


@pytest.fixture(scope="module")
def study(shared, tmp_path_factory):
    data = {"format": "cic-ids2018", "files": [str(shared / "ids2018/sample.csv")]}
    config = {"name": "web", "data": data, "evaluation": {"repeats": 1}, "popularity": {"draws": 3}}
    project = Project(tmp_path_factory.mktemp("web"), config)
    project.run()
    return project


def test_the_papers_preparation(study):
    assert study.read("data/datasets").values.tolist() == [
        ["bf", 611, 6183],
        ["sql", 87, 6183],
        ["xss", 230, 6183],
    ]
    assert study.read("data/cleaning")["rows"].sum() == 8877
    assert study.read("popularity/rankings")["feature"].nunique() == 65


def test_the_papers_findings(study):
    listed = study.read("popularity/popularity").query(
        "method == 'paper' and fst_a == 4 and ds_a == 2"
    )
    assert {"Flow_Bytes_s", "Flow_IAT_Max", "Fwd_IAT_Total"} <= set(listed["feature"])
    scores = study.read("popularity/evaluation").query("protocol == 'paper' and method == 'all'")
    auc = scores.query("classifier == 'lightgbm'").groupby("dataset")["auc"].mean()
    assert list(auc) == pytest.approx([0.98] * 3, abs=0.015)


def test_only_the_claims_that_the_run_can_test_get_a_verdict(study):
    """Three draws and one repeat give no spread, and the sample is not the official files."""
    claims = study.read("popularity/reproduction").set_index("claim")
    tested = claims.query("verdict != 'not_testable'")
    assert tested[["published", "observed", "verdict"]].values.tolist() == [
        ["611", "611", "reproduced"],
        ["87", "87", "reproduced"],
        ["230", "230", "reproduced"],
        ["66", "65", "differs"],
    ]
    assert "10 repeats" in claims["reason"]["The best classifier"]
    assert "Rows of SQL Injection,Table 2,87,87,reproduced" in study.tables()["reproduction.csv"]
    for file in ("summary.txt", "report.html"):
        assert "3 reproduced, 1 different" in (study.results / file).read_text()


def test_the_papers_list_is_shown_to_be_chance(study):
    chance = study.read("popularity/chance")
    paper = chance.query("method == 'paper' and fst_a == 4 and ds_a == 2").set_index("feature")
    assert paper["chance_rate"]["Flow_IAT_Max"] == 1
    assert "Flow_IAT_Max,1,1" in study.tables()["popularity_fst4.csv"]
    assert chance.query("method != 'paper'")["chance_rate"].max() < 0.5


def test_the_shortlist_is_nearly_as_good_as_all_features(study):
    assert 2 <= len(study.read("popularity/shortlist")) <= 8
    tests = study.read("popularity/comparison").query(
        "protocol == 'nested' and method == 'shortlist'"
    )
    # One repeat is noisier than the ten that the manual reports.
    assert tests.query("classifier == 'lightgbm'")["difference"].min() > -0.02


def test_the_audit(study):
    assert study.read("popularity/duplicates").set_index("dataset")["other_label"]["bf"] == 113
    assert study.read("popularity/placebo")["auc"].min() > 0.85
    summary = " ".join((study.results / "summary.txt").read_text().split())
    for phrase in ("at 1% false alarms", "113 of 611", "283 of its 928", "placebo"):
        assert phrase in summary


def test_the_detector_says_that_2017_is_far_from_2018(study, shared):
    model = study.results / "popularity/detector.npz"
    verdicts_2018, messages_2018 = detected(model, shared / "ids2018/sample.csv")
    assert len(verdicts_2018) == 8877
    assert "warning" not in messages_2018
    verdicts_2017, messages_2017 = detected(model, shared / "ids2017/web_attacks.csv")
    assert len(verdicts_2017) == 7267
    assert "lies far from the training rows" in messages_2017


def test_the_rule_is_short_and_near_the_model(study):
    rule = load(study.results / "popularity/detector.npz").rule
    assert sum(map(len, rule.clauses)) <= 10
    rule_means = study.read("popularity/rule").mean(numeric_only=True)
    model_means = study.read("popularity/detector").mean(numeric_only=True)
    assert rule_means["recall"] > model_means["recall"] - 0.1
    # This is the recall that would remain if alarms were dropped at random, down to a rate of 1%.
    assert rule_means["recall"] * min(1, 0.01 / rule_means["false_alarms"]) > 0.5
    assert rule_means["false_alarms"] < 0.015
