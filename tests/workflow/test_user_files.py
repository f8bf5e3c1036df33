"""featpop moves and deletes only the files that it recorded writing."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import Project, connections

import featpop

pytestmark = pytest.mark.workflow

USERS_FILES = (
    "popularity/figures/mine.pdf",
    "popularity/tables/mine.tex",
    "popularity/tables/mine.csv",
    "popularity/mine.parquet",
    "popularity/held_out.parquet",
    "outdated-notes.txt",
    "outdated-popularity/notes.txt",
    "outdated-report.html",
    "transfer/detector.npz",
    "sampling/tables/advice.tex",
)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    connections({"ok": 300, "flood": 80}).to_csv(folder / "flows.csv", index=False)
    data = {"format": "table", "label": "kind", "normal": "ok", "files": "flows.csv"}
    popularity = {"rankers": "chi2", "classifiers": "decision_tree", "draws": 2}
    popularity |= {"methods": ["calibrated"], "protocols": ["paper"]}
    config = {"name": "mine", "data": data, "datasets": {"flood": "flood"}}
    project = Project(
        folder, config | {"evaluation": {"folds": 2, "repeats": 1}, "popularity": popularity}
    )
    project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    project = finished.copy(tmp_path)
    for name in USERS_FILES:
        (project.results / name).parent.mkdir(parents=True, exist_ok=True)
        (project.results / name).write_text(name)
    return project


def assert_users_files_are_untouched(project):
    assert [(project.results / name).read_text() for name in USERS_FILES] == list(USERS_FILES)


def shuffle_labels(project):
    flows = pd.read_csv(project.folder / "flows.csv")
    flows["kind"] = np.random.default_rng(0).permutation(flows["kind"])
    flows.to_csv(project.folder / "flows.csv", index=False)


def test_without_parts_an_outdated_detector_goes_and_the_users_files_stay(project):
    assert (project.results / "popularity/detector.npz").exists()
    shutil.rmtree(project.results / "parts")
    assert not project.planned()
    shuffle_labels(project)
    project.run()
    assert_users_files_are_untouched(project)
    assert "Nothing beat chance" in (project.results / "summary.txt").read_text()
    assert not list(project.results.glob("*popularity/detector*.npz"))
    assert [path.name for path in project.results.glob("outdated-*/*")] == ["notes.txt"]
    assert not (project.results / "kept").exists()
    assert "popularity/mine" not in featpop.Results(project.results).names

    assert "No feature was selected" in project.tables()["shortlist.md"]
    output = project.run("results/mine/popularity/detector.npz", ok=False)
    assert "This run has no popularity/detector.npz" in output


def test_an_edited_result_is_kept_before_it_is_replaced(finished, project):
    edited = ("popularity/tables/metrics.tex", "popularity/detector.npz")
    for version in ("first", "second"):
        for name in edited:
            (project.results / name).write_text(version)
        project.run("--forcerun", "detector")
    copies = {path.name: path.read_text() for path in project.results.glob("kept/**/*.*")}
    assert copies == {
        "metrics.tex": "first",
        "metrics.2.tex": "second",
        "detector.npz": "first",
        "detector.2.npz": "second",
    }
    assert project.tables()["metrics.tex"] == finished.tables()["metrics.tex"]
    assert_users_files_are_untouched(project)


def test_a_file_that_is_saved_during_the_run_is_kept(project):
    (project.folder / "mine.py").write_text(
        "from pathlib import Path\n"
        "def spread(X, y):\n"
        "    Path('results/mine/popularity/tables/metrics.tex').write_text('saved')\n"
        "    return X.std(axis=0)\n"
    )
    project.config["popularity"]["rankers"] = [{"name": "mine", "function": "mine.spread"}]
    project.run()
    assert (project.results / "kept/popularity/tables/metrics.tex").read_text() == "saved"


def test_a_folder_without_records_loses_nothing(project):
    """Releases up to 0.4.0 kept no records there, so any file may be the user's."""
    shutil.rmtree(project.results / "records")
    shutil.rmtree(project.results / "parts")
    before = {path.read_bytes() for path in project.results.glob("popularity/**/*.*")}
    shuffle_labels(project)
    project.run()
    assert_users_files_are_untouched(project)
    assert before <= {path.read_bytes() for path in project.results.glob("**/*.*")}
    # The old detector stays, but the run does not claim it.
    assert (project.results / "popularity/detector.npz").exists()
    assert "detector.npz" not in (project.results / "report.html").read_text()
    files = json.loads((project.results / "run.json").read_text())["files"]
    assert "popularity/detector.npz" not in files
