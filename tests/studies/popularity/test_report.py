"""Each planted truth must be the first thing that the report says."""

import re

import numpy as np
import pandas as pd
import pytest
from browser import first_screen_text, is_too_wide, opened
from helpers import TINY, Project

from featpop import FeaturePopularity

pytestmark = pytest.mark.workflow

# Unless it is escaped, this name runs as a script in the page and counts as a formula in a figure.
MARKUP = "<script>document.title='run'</script>$a$"


def random_flows(labels, seed=0):
    """Return a table of flows with these labels, whose features and ports are random."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.lognormal(size=(len(labels), 6)), columns=[*"abcde", MARKUP])
    table["Dst Port"] = rng.choice([53, 443, 80], len(labels), p=[0.4, 0.4, 0.2])
    table["Label"] = labels
    return table


def run_study(folder, table, test_table=None, **settings):
    """Run a small study with a dataset for each attack label, and return its project."""
    attacks = sorted(set(table["Label"]) - {"Benign"})
    datasets = {attack: [attack] for attack in attacks}
    project = Project(folder, TINY | {"data": {"files": ["a.csv"]}, "datasets": datasets})
    project.config["popularity"] |= {"rankers": ["chi2"], "classifiers": ["lightgbm"]} | settings
    table.to_csv(folder / "a.csv", index=False)
    if test_table is not None:
        test_table.to_csv(folder / "test.csv", index=False)
        project.config["data"]["test_files"] = ["test.csv"]
    project.run()
    return project


def first_screen(project):
    """Check that the report stands alone and renders well. Return the text on its first screen."""
    with opened(project.results / "report.html") as page:
        assert page.title() == "tiny: featpop report"
        assert not is_too_wide(page)
        pictures = page.evaluate("() => [...document.images].map(image => image.naturalWidth > 0)")
        text = first_screen_text(page)
        assert page.locator(".scorecard details").count() == 10
        for part in (".scorecard", "#popularity-figure-recall"):
            box = page.locator(part).bounding_box()
            assert box["y"] + box["height"] <= 900
    assert all(pictures)
    captions = project.results.glob("records/captions/popularity/figures/*")
    n_figures = sum("Nothing to show" not in caption.read_text() for caption in captions)
    assert len(pictures) == n_figures
    return text


def checks_with(project, status):
    """Return the names of the saved checks that have this status."""
    checks = project.read("popularity/checks")
    return set(checks["check"][checks["status"] == status])


def summary_of(project):
    """Return the text of `summary.txt` on one line."""
    return " ".join((project.results / "summary.txt").read_text().split())


def test_attacks_that_differ_only_as_their_port_does(tmp_path):
    table = random_flows(np.repeat(["Benign", "one", "two"], [2000, 200, 200]))
    table.loc[table["Label"] != "Benign", "Dst Port"] = 80
    table.loc[table["Dst Port"] == 80, ["a", MARKUP]] *= 30
    project = run_study(tmp_path, table)
    text = first_screen(project)
    assert "mostly recognise the port" in text
    assert "only on random rows" in text
    assert "2 of the 2 chosen features" in summary_of(project)
    assert "Not explained by the service" in checks_with(project, "failed")
    assert checks_with(project, "not_tested") == {"Holds on unseen hosts", "Holds on later traffic"}
    scores = project.read("popularity/evaluation").query(
        "protocol == 'nested' and method == 'shortlist'"
    )
    assert scores["auc"].mean() > 0.85
    assert scores["auc_same_port"].mean() == pytest.approx(0.5, abs=0.06)
    assert set(project.read("popularity/controls")["control"]) == {"placebo"}

    selector = FeaturePopularity("Benign", rankers=["chi2"]).fit(table.iloc[:, :6], table["Label"])
    ranked = project.read("popularity/rankings").query(
        "method == 'calibrated' and dataset == 'one'"
    )
    assert list(selector.scores_["one", "chi2"][ranked["feature"]]) == pytest.approx(
        list(ranked["score"])
    )


def test_a_result_on_other_hosts_that_rests_on_copies(tmp_path):
    """Every host sends the same rows, whose labels are random but for a weak signal in `a`."""
    rng = np.random.default_rng(0)
    distinct = random_flows(np.repeat(["Benign", "one"], 100))
    distinct.loc[distinct["Label"] == "one", "a"] *= 4
    table = distinct.sample(4000, replace=True, random_state=0)
    table["Src IP"] = [f"10.0.0.{host}" for host in rng.integers(1, 200, len(table))]
    table["Dst IP"] = "10.0.1.1"
    project = run_study(tmp_path, table)
    page = (project.results / "report.html").read_text()
    assert re.search(
        "On unseen hosts, the result of the chosen features for one rests on copies: 100%", page
    )
    assert "On random rows, the result" not in page
    assert "Holds on unseen hosts" in checks_with(project, "failed")
    copies = pd.read_csv(project.results / "popularity/tables/copies.csv").set_index("Tested on")
    n_copies = copies["Test rows that are copies"]
    assert (n_copies["random rows"] == 0).all()
    assert n_copies["unseen hosts"].equals(copies["Test rows"]["unseen hosts"])


def test_labels_that_mean_nothing(tmp_path):
    table = random_flows(np.repeat(["Benign", "one", "two"], [1000, 150, 150]))
    project = run_study(tmp_path, table.assign(Timestamp="47:12.5"))
    for name in ("copies", "duplicates", "families", "calibrated_agreement"):
        assert pd.read_csv(project.results / f"popularity/tables/{name}.csv").empty, name
    assert first_screen(project).startswith("Nothing beat chance")
    assert checks_with(project, "failed") == {"Better than shuffled labels"}
    assert "The column Timestamp holds no readable times." in summary_of(project)


def test_an_attack_without_signal_is_not_said_to_need_other_features(tmp_path):
    table = random_flows(np.repeat(["Benign", "one", "two"], [1000, 150, 150]))
    table.loc[table["Label"] == "one", "a"] *= 10_000
    project = run_study(tmp_path, table.assign(Timestamp="22/02/2018 10:00:00"))
    assert first_screen(project).startswith("Nothing is shared: features beat chance only for one.")


def test_attacks_that_share_nothing(tmp_path):
    table = random_flows(np.repeat(["Benign", "one", MARKUP], [1000, 150, 150]))
    table.loc[table["Label"] == "one", "a"] *= 10_000
    table.loc[table["Label"] == MARKUP, "b"] *= 20
    project = run_study(tmp_path, table.assign(Timestamp="22/02/2018 10:00:00"))
    text = first_screen(project)
    assert text.startswith("Nothing is shared: these attacks need different features.")
    summary = summary_of(project)
    assert "Nothing was tested on later traffic" in summary  # All rows have the same time.
    assert "the rest of that episode" not in summary
    assert "Features for one: a " in summary
    assert "a alone identifies one" in text
    assert "Better than shuffled labels" in checks_with(project, "passed")
    recall = project.read("popularity/unseen").query("method == 'all' and dataset == 'one'")
    assert recall.groupby("seen")["recall_1pct"].mean().to_dict() == pytest.approx(
        {False: 0, True: 1}, abs=0.1
    )


def test_the_report_leads_with_test_files_where_the_attack_has_changed(tmp_path):
    labels = np.repeat(["Benign", "one"], [2000, 200])
    table = random_flows(labels, seed=0)
    test_table = random_flows(labels, seed=1)
    table.loc[table["Label"] == "one", "a"] *= 300
    test_table.loc[test_table["Label"] == "one", "b"] *= 300
    project = run_study(tmp_path, table, test_table)
    assert re.match(r"On the test files, 1 feature detects \d% of", first_screen(project))
    assert list(project.read("popularity/shortlist")["feature"]) == ["a"]
    assert project.read("popularity/held_out")["false_alarms"].max() < 0.03
    assert "The saved detector works" in checks_with(project, "failed")


def test_the_papers_method_alone_is_no_finding(tmp_path):
    table = random_flows(np.repeat(["Benign", "one", "two"], [1000, 150, 150]))
    project = run_study(tmp_path, table, methods=["paper"], protocols=["paper"])
    assert first_screen(project).startswith("The paper's method lists")
    assert "Better than shuffled labels" in checks_with(project, "failed")


def test_fifteen_attacks_fit_the_first_screen(tmp_path):
    attacks = [f"An attack with a rather long name, number {number}" for number in range(15)]
    table = random_flows(np.repeat(["Benign", *attacks], [600] + [40] * 15))
    table.loc[table["Label"] != "Benign", [*"abcde"]] *= 4
    project = run_study(tmp_path, table, protocols=["nested"])
    assert "each of 15 attacks" in first_screen(project)
