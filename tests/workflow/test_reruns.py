"""A change reruns what depends on it, and nothing else. No old result passes for a new one."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import FEATPOP, ROOT, Project, detected, run, write_flows

from featpop import FeaturePopularity
from featpop.data.store.store import Store

pytestmark = pytest.mark.workflow

END = {"paper_tables", "tables", "figures", "score_figures", "reproduction", "report"}
EVALUATION = {"evaluate", "evaluation", *END}
LIST_FIGURES = {"figures"}  # which wait for no evaluation
DETECTOR = {"detector", "detector_folds", "held_out"}
VOTING = {"agree", "popular", "similarity", "votes", "lists", "controls", *DETECTOR, *EVALUATION}
RANKING = {"rank", *VOTING}
SHORTLIST = {"shortlist", "curve"}
DATA = {"ingest", "columns", "matrix", "store", "datasets", "folds"}
DATA |= {"column_roles", "pools", "oddities", "screen"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished"))
    days = [pd.read_csv(day, dtype=str) for day in write_flows(project.folder / "flows")]
    test = pd.concat(days, join="inner")[::3]
    # The study leaves out the rows with such a cell, while `detect` looks only at its own columns.
    test = test[test.notna().all(axis=1) & ~test.isin(["Infinity", "inf"]).any(axis=1)]
    test.to_csv(project.folder / "test.csv", index=False)
    project.config["data"]["test_files"] = ["test.csv"]
    project.config["popularity"]["shortlist_size"] = 2
    project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "project")


@pytest.fixture
def moved(project):
    """As after copying the results from a cluster."""
    shutil.rmtree(project.folder / ".snakemake")
    return project


def published(project):
    """The results that lie under their own names."""
    names = (path.relative_to(project.results) for path in project.results.rglob("*.*"))
    hidden = ("parts/", "logs/", "records/", "outdated-")
    return {str(name) for name in names if not str(name).startswith(hidden)}


def test_the_selector_chooses_the_same_shortlist(finished):
    store = Store(finished.results / "parts/store")
    parts = sorted(finished.results.glob("parts/ingest/synthetic*.parquet"))
    names = {labels[0]: name for name, labels in finished.config["datasets"].items()}
    rows = np.arange(store.training_rows)
    labels = pd.Series(store.labels(rows)).map(names | {"Benign": "Benign"}).dropna()
    values = store.sample(rows, rows < 0, exact=parts).values[labels.index]
    selector = FeaturePopularity("Benign", rankers=["chi2"], shortlist_size=2)
    selector.fit(pd.DataFrame(values, columns=store.features), labels)

    candidates = pd.read_parquet(finished.results / "parts/shortlist/0.parquet")
    assert len(candidates.query("scope == 'all'")) > 2
    listed = finished.read("popularity/shortlist")["feature"]
    assert len(listed) == 2
    assert set(selector.get_feature_names_out()) == set(listed)


def test_the_detector_that_is_tested_is_the_one_saved(finished):
    found, _ = detected(finished.results / "popularity/detector.npz", finished.folder / "test.csv")
    found["label"] = pd.read_csv(finished.folder / "test.csv")["Label"]
    found = found[found["verdict"] != "unscored"]
    flagged = (found["verdict"] == "attack").groupby(found["label"]).mean()
    reported = finished.read("popularity/held_out").query("method == 'shortlist'")
    assert reported.set_index("dataset")[["recall", "false_alarms"]].T.to_dict("list") == {
        name: [flagged[label], flagged["Benign"]]
        for name, (label,) in finished.config["datasets"].items()
    }
    assert 0 < flagged["Benign"] < reported["recall"].min() < 1
    repeats = finished.read("popularity/held_out_repeats").groupby(["method", "dataset"])
    assert repeats["repeat"].agg(list).tolist() == [list(range(10))] * 6
    assert repeats["auc"].nunique().max() > 1


def test_the_catalogs_snakefile(moved):
    moved.root = ROOT / "workflow"
    moved.config["popularity"]["classifiers"].append("xgboost")
    assert set(moved.planned()) == {"default", *EVALUATION}


def test_nothing_or_an_unrelated_key(project):
    assert not project.planned()
    project.config["data"]["mirror"] = "http://localhost/"
    project.config = dict(reversed(project.config.items())) | {"seed": 0}
    assert not project.planned()


def test_one_more_classifier(project):
    project.config["popularity"]["classifiers"].append("xgboost")
    jobs = project.planned()
    assert (set(jobs), jobs["evaluate"]) == (EVALUATION, 6)  # three sets of lists, two folds


def test_one_more_ranker(project):
    project.config["popularity"]["rankers"].append("gain_ratio")
    jobs = project.planned()
    assert (set(jobs), jobs["rank"]) == (RANKING, 4)  # two methods, two datasets


@pytest.mark.parametrize("change", [{"top_n": 5}, {"fst_a": [1]}, {"ds_a": [1]}])
def test_a_threshold(project, change):
    project.config["popularity"] |= change
    assert {"popular", *EVALUATION} <= set(project.planned()) <= VOTING | SHORTLIST


@pytest.mark.parametrize("which", ["project", "moved"])
def test_one_files_content_even_with_an_older_date(request, which):
    project = request.getfixturevalue(which)
    file = project.folder / "flows/synthetic-day-1.csv"
    file.write_text(file.read_text().replace("Bot", "Bat"))
    os.utime(file, (0, 0))
    jobs = project.planned()
    assert (set(jobs), jobs["ingest"]) == (DATA | RANKING | SHORTLIST, 1)


def test_no_change_without_snakemakes_folder(moved):
    assert not moved.planned()


def test_a_changed_config_without_snakemakes_folder(moved):
    moved.config["popularity"]["top_n"] = 5
    assert set(moved.planned()) == VOTING


def test_one_ranker_less_without_snakemakes_folder(moved):
    moved.config["popularity"]["rankers"].pop()
    assert set(moved.planned()) == VOTING


def test_a_deleted_detector_is_made_again(project):
    detector = project.results / "popularity/detector.npz"
    before = dict(np.load(detector))
    detector.unlink()
    assert set(project.planned()) == {"detector", "tables", "report"}
    project.run("--until", "detector")
    np.testing.assert_equal(dict(np.load(detector)), before)


def test_a_study_that_left_the_config_leaves_nothing(project):
    assert "popularity/detector.npz" in published(project)
    shutil.rmtree(project.results / "parts")
    sampling = {"ratios": ["1:1"], "classifiers": ["catboost"]}
    project.config |= {"studies": ["sampling"], "sampling": sampling}
    project.run()
    assert (project.results / "sampling/tables/index.md").exists()
    assert not list(project.results.glob("*popularity"))


@pytest.mark.parametrize(
    ("module", "rules"),
    [
        ("studies/popularity/evaluation.py", EVALUATION - LIST_FIGURES),
        ("learners/catalog.py", RANKING | SHORTLIST),
        ("report/latex.py", END),
        ("selection/rankers/filters.py", RANKING),
    ],
)
def test_library_code(project, tmp_path, module, rules):
    with (project.copy_library(tmp_path) / module).open("a") as source:
        source.write("EDITED = True\n")
    assert set(project.planned()) == rules


@pytest.mark.parametrize(
    ("name", "rules"), [("catboost", EVALUATION - LIST_FIGURES), ("xgboost", {"report"})]
)
def test_a_dependencys_version(project, tmp_path, name, rules):
    (tmp_path / f"{name}-99.dist-info").mkdir()
    (tmp_path / f"{name}-99.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 99\n")
    project.import_from(tmp_path)
    assert set(project.planned()) == rules


def test_bad_input_ends_on_its_cause_and_sets_the_old_result_aside(project):
    with (project.folder / "flows/synthetic-day-1.csv").open("a") as file:
        file.write("80,6,22")
    output = run([FEATPOP, "run", "my.yaml"], project.folder, ok=False)
    error = output.splitlines()[-1]
    assert error.startswith("error: flows/synthetic-day-1.csv, line 2703: 3 fields")
    assert not any(dump in output for dump in ("Traceback", "run_stage.py", "Error in rule"))
    assert not published(project)
    assert (project.results / "outdated-run.json").exists()

    (log,) = project.results.glob("logs/ingest/synthetic_day_1*.log")
    command, reason, *said = log.read_text().splitlines()
    assert "flows/synthetic-day-1.csv changed" in reason
    assert said[-1] == error
    assert run(["bash", "-c", command], project.folder, ok=False).splitlines()[-1] == error

    output = project.run(ok=False)
    assert error in output[-500:]
    assert "Traceback" not in output


def test_a_failed_run_hides_what_was_due_and_a_success_clears_up(finished, project, tmp_path):
    own = "popularity/tables/all.pdf"
    (project.results / own).write_text("compiled by the user")
    before = published(project)
    module = project.copy_library(tmp_path) / "studies/popularity/detector/training.py"
    with module.open("a") as source:
        source.write("raise RuntimeError('broken')\n")
    project.run(ok=False)
    tidy = (
        "detector",
        "held_out",
        "held_out_repeats",
        "drift",
        "rule",
        "rule_text",
        "training_recall",
        "names",
        "false_alerts",
        "checks",
    )
    due = {f"popularity/{name}.parquet" for name in tidy}
    due |= {"popularity/detector.npz", "popularity/detector.attacks.npz"}
    due |= {"popularity/figures/recall.pdf"}
    due |= {f"popularity/{name}" for name in ("methods.tex", "methods.txt", "references.bib")}
    due |= {name for name in before if "/tables/" in name} - {own}
    paper = ("files", "datasets", "agreement", "popularity_", "similarity_", "top_", "performance.")
    paper += ("reproduction.",)
    due -= {name for name in due if name.removeprefix("popularity/tables/").startswith(paper)}
    assert before - published(project) == due | {"report.html", "run.json", "summary.txt"}
    assert (project.results / "outdated-popularity/detector.npz").exists()

    project.env = {}
    project.run()
    assert not list(project.results.rglob("outdated-*"))
    assert published(project) == before
    assert project.tables() == finished.tables() | {"all.pdf": "compiled by the user"}


def test_comments_and_docstrings_rerun_nothing(project, tmp_path):
    library = project.copy_library(tmp_path)
    for file in library.rglob("*.py"):
        file.write_text("# A new comment.\n" + file.read_text().replace('"""', '"""Edited. ', 1))
    for file in library.rglob("*.yaml"):
        file.write_text("# A new comment.\n" + file.read_text())
    assert not project.planned()


def test_the_log_says_what_changed(project):
    project.config["popularity"]["top_n"] = 5
    output = project.run("--dry-run")
    assert "Rule agree is due because the setting top_n changed from 20 to 5." in output
    assert "Rule screen is due" not in output


def test_touch_keeps_the_results_and_makes_them_current(finished, project):
    project.config["popularity"]["top_n"] = 5
    project.run("--touch")
    assert published(project) == published(finished)
    assert project.tables() == finished.tables()
    assert not project.planned()
    project.config["popularity"]["top_n"] = 6
    assert set(project.planned()) == VOTING


def test_touch_leaves_the_jobs_outside_its_selection_due(project):
    project.config["popularity"]["false_alarms"] = 0.05
    project.run("--touch", "--until", "evaluate")
    jobs = project.planned()
    assert "detector" in jobs
    assert "evaluate" not in jobs


@pytest.mark.parametrize("seconds", [-3600, 3600])
def test_a_local_clock_that_differs_from_the_file_systems(project, tmp_path, seconds):
    (tmp_path / "sitecustomize.py").write_text(
        f"import time\nreal = time.time\ntime.time = lambda: real() + {seconds}\n"
    )
    project.import_from(tmp_path)
    project.config["popularity"]["top_n"] = 5
    project.run("results/tiny/popularity/rankings.parquet")
    assert project.read("popularity/rankings").query("listed")["rank"].max() == 5


def test_a_helper_that_a_ranker_finds_through_sys_path(project):
    (project.folder / "library").mkdir()
    helper = project.folder / "library/weights.py"
    helper.write_text("POWER = 1\n")
    (project.folder / "mine.py").write_text(
        "import sys\nsys.path.insert(0, 'library')\n"
        "def spread(X, y):\n    import weights\n    return X.std(axis=0) ** weights.POWER\n"
    )
    project.config["popularity"]["rankers"].append({"name": "mine", "function": "mine.spread"})
    target = "results/tiny/parts/rank/bf/mine/paper.parquet"
    project.run(target)
    helper.write_text("POWER = 1  # A comment changes nothing.\n")
    assert "Nothing to be done" in project.run("--dry-run", target)
    helper.write_text("POWER = -1\n")
    assert "is due because the file library/weights.py changed" in project.run("--dry-run", target)


def test_the_help_names_the_options_that_most_users_need(tmp_path):
    said = run([FEATPOP, "run", "-h"], tmp_path)
    assert "--cores" in said
    assert "--profile" in said


def test_a_bad_config_is_one_line(project):
    project.config["popularity"]["rankers"] = ["chi"]
    assert (
        project.run(ok=False).splitlines()[-1].endswith("unknown value 'chi'; did you mean 'chi2'?")
    )
