"""Each planted truth must be the first thing that the report says."""

import json
import os
import re

import numpy as np
import pandas as pd
import pytest
from helpers import TINY, Project, need, run

from featpop import FeaturePopularity

pytestmark = pytest.mark.workflow

MARKUP = "<script>document.title='run'</script>$a$"

# Appended to a copy of the page, to report what the browser made of it.
PROBE = """<script>onload = () => { document.body.textContent = JSON.stringify({
  title: document.title,
  first: [...document.querySelectorAll("h1, p, li")]
    .filter(e => e.getBoundingClientRect().bottom <= 720).map(e => e.textContent).join(" "),
  too_wide: document.documentElement.scrollWidth > innerWidth,
  pictures: [...document.images].map(image => image.naturalWidth > 0),
}) }</script>"""


def flows(labels, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.lognormal(size=(len(labels), 6)), columns=[*"abcde", MARKUP])
    return table.assign(
        **{"Dst Port": rng.choice([53, 443, 80], len(labels), p=[0.4, 0.4, 0.2]), "Label": labels}
    )


def studied(folder, table, test=None):
    attacks = sorted(set(table["Label"]) - {"Benign"})
    project = Project(
        folder, TINY | {"data": {"files": ["a.csv"]}, "datasets": {a: [a] for a in attacks}}
    )
    project.config["popularity"] |= {"rankers": ["chi2"], "classifiers": ["lightgbm"]}
    table.to_csv(folder / "a.csv", index=False)
    if test is not None:
        test.to_csv(folder / "test.csv", index=False)
        project.config["data"]["test_files"] = ["test.csv"]
    project.run()
    return project


def first_screen(project):
    need("chromium")
    page = (project.results / "report.html").read_text()
    assert not re.search(r'src="(?!data:)|href="(\w+:|/)', page)
    unguarded = re.sub(r'<meta http-equiv="Content-Security-Policy"[^>]*>', "", page)
    (project.folder / "probe.html").write_text(unguarded + PROBE)
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    browser = ["chromium", "--headless", "--no-first-run", *(f"--disable-{what}" for what in quiet)]
    browser += ["--no-sandbox"] * (os.geteuid() == 0) + [
        f"--user-data-dir={project.folder}/browser"
    ]
    dom = run(
        [
            *browser,
            "--window-size=1280,800",
            "--dump-dom",
            (project.folder / "probe.html").as_uri(),
        ],
        project.folder,
    )
    seen = json.loads(re.search(r"<body>(\{.*\})", dom)[1])
    assert seen["title"] == "tiny: featpop report"
    assert not seen["too_wide"]
    assert all(seen["pictures"])
    captions = project.results.glob("records/captions/popularity/figures/*")
    assert len(seen["pictures"]) == sum("Nothing to show" not in c.read_text() for c in captions)
    return seen["first"]


def test_attacks_that_differ_only_as_their_port_does(tmp_path):
    table = flows(np.repeat(["Benign", "one", "two"], [2000, 200, 200]))
    table.loc[table["Label"] != "Benign", "Dst Port"] = 80
    table.loc[table["Dst Port"] == 80, ["a", MARKUP]] *= 30
    project = studied(tmp_path, table)
    said = first_screen(project)
    assert "But they mostly recognise the port." in said
    assert "pick 2 of the 2 features too" in said
    assert "on random rows of this capture" in said
    assert "no addresses or times, so nothing was tested on other hosts or later traffic" in said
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


def test_labels_that_mean_nothing(tmp_path):
    table = flows(np.repeat(["Benign", "one", "two"], [1000, 150, 150]))
    said = first_screen(studied(tmp_path, table.assign(Timestamp="47:12.5")))
    assert said.startswith("Nothing beat chance.")
    assert "The column Timestamp holds no readable times." in said


def test_attacks_that_share_nothing(tmp_path):
    table = flows(np.repeat(["Benign", "one", MARKUP], [1000, 150, 150]))
    table.loc[table["Label"] == "one", "a"] *= 10_000
    table.loc[table["Label"] == MARKUP, "b"] *= 20
    project = studied(tmp_path, table.assign(Timestamp="22/02/2018 10:00:00"))
    said = first_screen(project)
    assert said.startswith("Nothing is shared")
    assert "Nothing was tested on later traffic" in said  # since all rows have one time
    assert "the rest of that episode" not in said
    assert "one: a " in said
    assert "One feature alone nearly gives the label of one: a." in said
    recall = project.read("popularity/unseen").query("method == 'all' and dataset == 'one'")
    assert recall.groupby("seen")["recall_1pct"].mean().to_dict() == pytest.approx(
        {False: 0, True: 1}, abs=0.1
    )


def test_the_report_leads_with_test_files_where_the_attack_has_changed(tmp_path):
    table, test = (flows(np.repeat(["Benign", "one"], [2000, 200]), seed) for seed in (0, 1))
    table.loc[table["Label"] == "one", "a"] *= 300
    test.loc[test["Label"] == "one", "b"] *= 300
    project = studied(tmp_path, table, test)
    assert re.match(r"On the test files, 1 feature caught \d% of", first_screen(project))
    assert list(project.read("popularity/shortlist")["feature"]) == ["a"]
    assert project.read("popularity/held_out")["false_alarms"].max() < 0.03
