"""The commands of docs/detection.md, with a detector that is trained without the workflow.

The other two guides for analysts need a whole run, and are followed beside the tests of their
subjects: docs/alerts.md in test_alerts.py, and docs/transfer.md in test_transfer.py.
"""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from helpers import ROOT, connections, follow, save, store_of, training

from featpop.data.store.datasets import Datasets

pytestmark = pytest.mark.workflow

NEW_ROWS = connections({"ok": 900, "flood": 50, "scan": 50}, seed=1).assign(src_ip="192.0.2.1")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Return a folder in which the guide has been followed."""
    folder = tmp_path_factory.mktemp("detection")
    connections({"ok": 3000, "flood": 200, "scan": 200}).to_csv(folder / "train.csv", index=False)
    store = store_of(folder, [folder / "train.csv"], format="table", label="kind")
    datasets = Datasets(store, {"flood": ["flood"], "scan": ["scan"]}, ["ok"])
    trainer = training(datasets, {"format": "table", "label": "kind", "normal": ["ok"]})
    study_folder = folder / "results/my/popularity"
    study_folder.mkdir(parents=True)
    save(study_folder / "detector.npz", trainer.detector(["rate", "flag"]))

    quiet_day = connections({"ok": 3000}, seed=2)
    for name, table in (("new.csv", NEW_ROWS), ("quiet-day.csv", quiet_day)):
        table.drop(columns="kind").to_csv(folder / name, index=False)
    follow(ROOT / "docs/detection.md", folder)
    return folder


def is_flagged(file):
    """Return whether each row of a file of verdicts is flagged."""
    return pd.read_csv(file)["verdict"] == "attack"


def test_the_planted_attacks_are_flagged_in_a_file_and_on_a_pipe(folder):
    rates = is_flagged(folder / "verdicts.csv").groupby(NEW_ROWS["kind"]).mean()
    assert rates["ok"] < 0.03
    assert rates[["flood", "scan"]].min() > 0.85
    assert (folder / "piped.csv").read_text() == (folder / "verdicts.csv").read_text()


def test_the_explanations_name_the_planted_features(folder):
    verdicts = pd.read_json(folder / "explained.jsonl", lines=True)
    assert verdicts["src_ip"].tolist() == NEW_ROWS["src_ip"].tolist()
    for attack, feature in (("flood", "rate"), ("scan", "flag")):
        is_caught = (verdicts["verdict"] == "attack") & (NEW_ROWS["kind"] == attack)
        assert verdicts["because"][is_caught].str.contains(feature).mean() > 0.9


def test_a_lower_rate_gives_fewer_false_alarms(folder):
    is_normal = NEW_ROWS["kind"] == "ok"
    strict = is_flagged(folder / "strict.csv")[is_normal]
    assert strict.sum() < is_flagged(folder / "verdicts.csv")[is_normal].sum()


def test_the_sql_selects_the_rows_that_the_rule_flags(folder):
    condition = (folder / "condition.sql").read_text()
    with closing(sqlite3.connect(":memory:")) as database:
        NEW_ROWS.to_sql("flows", database, index_label="position")
        selected = pd.read_sql(f"SELECT position FROM flows WHERE {condition}", database)
    flagged_rows = NEW_ROWS.index[is_flagged(folder / "rule-verdicts.csv")]
    assert len(flagged_rows) > 80
    assert sorted(selected["position"]) == flagged_rows.tolist()
