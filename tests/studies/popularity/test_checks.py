"""Each check passes on sound results, and fails when its own flaw is planted in them."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from featpop.report.content import Status
from featpop.studies.popularity.report.checks.scorecard import scorecard
from featpop.studies.popularity.report.recall import lead_recalls
from featpop.studies.popularity.report.results import PopularityResults

ATTACKS = ["flood", "scan"]
SHORTLIST = {"method": "shortlist", "fst_a": None, "ds_a": None}
NESTED = SHORTLIST | {"protocol": "nested", "classifier": "lightgbm"}
SCORES = {
    "auc": 0.95,
    "auc_without_copies": 0.95,
    "recall_1pct": 0.9,
    "recall_1pct_without_copies": 0.9,
    "n_copies": 0,
    "n_attack_copies": 0,
    "tp": 90,
    "fn": 10,
}
DETECTOR_SCORES = SCORES | {
    "recall": 0.9,
    "false_alarms": 0.01,
    "attack_rows": 100,
    "normal_rows": 900,
}
ON_COPIES = {"n_copies": 800, "n_attack_copies": 60, "recall_1pct_without_copies": 0.2}

CHANCE, STABLE = "Better than shuffled labels", "Stable choice of features"
HOSTS, LATER = "Holds on unseen hosts", "Holds on later traffic"
DETECTOR, UNSEEN = "The saved detector works", "Detects unseen attacks"
SERVICE, AS_GOOD = "Not explained by the service", "As good as all features"
LABELS, GIVEAWAY = "Consistent labels", "No give-away feature"


def grid(constants, **axes):
    """Return a table with these constant columns, and a row for each combination of the axes."""
    return pd.DataFrame(product(*axes.values()), columns=list(axes)).assign(**constants)


def sound_tables():
    """Return the tidy results of a run in which nothing is amiss."""
    splits = {"dataset": ATTACKS, "split": ["rows", "groups", "time"]}
    peers = {"auc_same_port": 0.94, "auc_same_file": np.nan, "n_test": 1000}
    counts = {"rows": 500, "other_label": 0, "same_port": 300, "same_file": np.nan}
    return {
        "data/groups": grid({"groups": 20, "episodes": 20}, dataset=ATTACKS),
        "shortlist": grid({}, feature=[*"abcd"]),
        "chance": grid(SHORTLIST | {"rate": 1.0, "chance_rate": 0.0}, feature=[*"abcd"]),
        "stability": grid(SHORTLIST | {"empty": 1.0}, across=["shuffled"]),
        "evaluation": grid(NESTED | SCORES | peers, **splits, fold=range(5)),
        "comparison": grid(NESTED | {"difference": 0.0, "low": -0.005, "as_good": True}, **splits),
        "duplicates": grid(counts, dataset=ATTACKS),
        "giveaways": grid({"feature": "a", "accuracy": 0.99}, dataset=[]),
        "placebo": grid({"auc": 0.6}, dataset=ATTACKS),
        "controls": grid({"control": "placebo"}, feature=[*"axy"]),
        "unseen": grid(SHORTLIST | {"recall_1pct": 0.9}, dataset=ATTACKS, seen=[True, False]),
        "detector": grid(DETECTOR_SCORES, **splits),
        "training_recall": grid({"recall": 0.95}, dataset=ATTACKS),
    }


def results_of(folder, tables):
    """Write these tables into the folder, and open them as a job of the report does."""
    paths = [folder / f"{name}.parquet" for name in tables]
    (folder / "data").mkdir()
    for path, table in zip(paths, tables.values(), strict=True):
        table.to_parquet(path)
    config = {
        "name": "planted",
        "studies": ["popularity"],
        "data": {"normal": ["ok"]},
        "datasets": {attack: [attack] for attack in ATTACKS},
        "evaluation": {"folds": 5},
        "popularity": {"fst_a": [4], "ds_a": [2], "draws": 20},
    }
    results = PopularityResults.load(*paths, study="popularity", config=config)
    results.store = SimpleNamespace(features=[*"abcdxy"], files=[])
    results.has_detector = True
    return results


def checks_not_passed(folder, tables):
    """Return the checks that do not pass on these tables, by name."""
    checks = scorecard(results_of(folder, tables))
    assert len({check.name for check in checks}) == 10
    assert all(check.detail and check.see for check in checks)
    return {check.name: check for check in checks if check.status != Status.PASSED}


def planted(name, rows, values):
    """Return the sound tables, with these values in the rows of one table that match a query."""
    tables = sound_tables()
    for column, value in values.items():
        tables[name].loc[tables[name].eval(rows), column] = value
    return tables


def scan_on(split):
    """Return the query for the scan's rows on one kind of split."""
    return f"dataset == 'scan' and split == '{split}'"


SCAN = "dataset == 'scan'"


def test_sound_results_pass_every_check(tmp_path):
    assert checks_not_passed(tmp_path, sound_tables()) == {}


@pytest.mark.parametrize(
    ("check", "fact", "table", "rows", "values"),
    [
        (CHANCE, "8 of 20", "stability", "empty == 1", {"empty": 0.6}),
        (HOSTS, "90% to 78% for scan", "evaluation", scan_on("groups"), {"recall_1pct": 0.78}),
        (LATER, "90% to 30% for scan", "evaluation", scan_on("time"), {"recall_1pct": 0.3}),
        (HOSTS, "60% of the attack's test rows", "evaluation", scan_on("groups"), ON_COPIES),
        (DETECTOR, "scan (recall 40% on its own", "training_recall", SCAN, {"recall": 0.4}),
        (DETECTOR, "10% on later traffic", "detector", scan_on("time"), {"recall": 0.1}),
        (DETECTOR, "3.0%", "detector", scan_on("groups"), {"false_alarms": 0.03}),
        (DETECTOR, "scan rests on copies", "detector", scan_on("time"), ON_COPIES),
        (SERVICE, "0.60", "evaluation", SCAN, {"auc_same_port": 0.6}),
        (SERVICE, "same source file", "evaluation", SCAN, {"auc_same_file": 0.6}),
        (SERVICE, "3 of the 4", "controls", "feature != 'a'", {"feature": ["b", "c"]}),
        (LABELS, "10% of scan", "duplicates", SCAN, {"other_label": 50}),
        (UNSEEN, "90% to 65% for scan", "unseen", f"{SCAN} and not seen", {"recall_1pct": 0.65}),
        (UNSEEN, "under 50% for scan", "unseen", SCAN, {"recall_1pct": 0.3}),
        (AS_GOOD, "up to 0.020", "comparison", SCAN, {"low": -0.02, "as_good": False}),
        (
            AS_GOOD,
            "0.200 lower",
            "comparison",
            SCAN,
            {"difference": -0.2, "low": -0.9, "as_good": False},
        ),
        (STABLE, "70%", "chance", "feature in ['a', 'b']", {"rate": 0.4}),
    ],
)
def test_a_planted_flaw_fails_only_its_own_check(tmp_path, check, fact, table, rows, values):
    not_passed = checks_not_passed(tmp_path, planted(table, rows, values))
    assert list(not_passed) == [check]
    assert not_passed[check].status == Status.FAILED
    assert fact in not_passed[check].detail
    assert not_passed[check].advice


def test_a_giveaway_feature_fails_its_check(tmp_path):
    giveaways = grid({"feature": "ttl", "accuracy": 0.99}, dataset=["scan"])
    (check,) = checks_not_passed(tmp_path, sound_tables() | {"giveaways": giveaways}).values()
    assert (check.name, check.status) == (GIVEAWAY, Status.FAILED)
    assert all(fact in check.detail for fact in ("ttl", "scan", "99.0%"))


@pytest.mark.parametrize(
    ("table", "rows", "values"),
    [
        ("stability", "empty == 1", {"empty": 0.9}),
        ("evaluation", scan_on("groups"), {"recall_1pct": 0.82}),
        ("detector", scan_on("groups"), {"false_alarms": 0.019, "recall": 0.5}),
        ("controls", "feature == 'x'", {"feature": "b"}),
        ("duplicates", SCAN, {"other_label": 49}),
        ("chance", "feature == 'a'", {"rate": 0.0}),
    ],
)
def test_a_flaw_within_the_limit_passes(tmp_path, table, rows, values):
    assert checks_not_passed(tmp_path, planted(table, rows, values)) == {}


@pytest.mark.parametrize(
    ("check", "table", "rows", "values"),
    [
        (HOSTS, "evaluation", scan_on("groups"), {"recall_1pct": np.nan}),
        (LATER, "data/groups", SCAN, {"episodes": 1}),
        (SERVICE, "duplicates", SCAN, {"same_port": 0}),
        (AS_GOOD, "comparison", SCAN, {"low": -1.0, "as_good": False}),
    ],
)
def test_a_check_that_misses_one_attack_is_not_tested(tmp_path, check, table, rows, values):
    not_passed = checks_not_passed(tmp_path, planted(table, rows, values))
    assert list(not_passed) == [check]
    assert not_passed[check].status == Status.NOT_TESTED
    assert "scan" in not_passed[check].detail


def test_no_check_passes_on_scores_that_rest_on_copies(tmp_path):
    not_passed = checks_not_passed(tmp_path, planted("evaluation", SCAN, ON_COPIES))
    assert set(not_passed) == {HOSTS, LATER, SERVICE, AS_GOOD}


def test_the_report_leads_with_each_attacks_lowest_recall(tmp_path):
    tables = planted("evaluation", scan_on("groups"), {"recall_1pct": [0.5, 0.6, 0.7, 0.6, 0.6]})
    scan = lead_recalls(results_of(tmp_path, tables)).loc["scan"]
    margin = 2.776 * np.sqrt(0.005 * (1 / 5 + 1 / 4))  # This is Nadeau and Bengio's formula.
    assert scan["tested_on"] == "unseen hosts"
    expected = [0.6, 0.6 - margin, 0.6 + margin]
    assert list(scan[["recall", "low", "high"]]) == pytest.approx(expected, abs=1e-3)


def test_the_report_leads_with_the_test_files_if_they_hold_attacks(tmp_path):
    held_out = grid(SHORTLIST | DETECTOR_SCORES | {"recall": 1.0}, dataset=ATTACKS)
    held_out["attack_rows"] = [0, 10]
    recalls = lead_recalls(results_of(tmp_path, sound_tables() | {"held_out": held_out}))
    assert recalls.loc["flood"].isna().all()
    assert recalls["low"]["scan"] == pytest.approx(0.025 ** (1 / 10))
