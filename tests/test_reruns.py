"""A change reruns what depends on it, and nothing else."""

import os
import shutil

import pytest
from helpers import ROOT, Project, write_flows

END = {"tables", "figures", "report"}
EVALUATION = {"evaluate", "evaluation", *END}
VOTING = {"agree", "popular", "similarity", "lists", "controls", "detector", *EVALUATION}
RANKING = {"rank", *VOTING}
SHORTLIST = {"shortlist", "curve"}
DATA = {"ingest", "store", "datasets", "folds", "pools", "oddities", "screen"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished"))
    write_flows(project.folder / "flows")
    project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "project")


def test_nothing_or_an_unrelated_key(project):
    assert not project.planned()
    project.config["data"]["mirror"] = "http://localhost/"
    project.config = dict(reversed(project.config.items())) | {"seed": 0}
    assert not project.planned()


def test_one_more_classifier(project):
    project.config["popularity"]["classifiers"].append("xgboost")
    jobs = project.planned()
    assert (set(jobs), jobs["evaluate"]) == (EVALUATION, 2)


def test_one_more_ranker(project):
    project.config["popularity"]["rankers"].append("gain_ratio")
    jobs = project.planned()
    assert (set(jobs), jobs["rank"]) == (RANKING, 2)


@pytest.mark.parametrize("change", [{"top_n": 5}, {"fst_a": [1]}, {"ds_a": [1]}])
def test_a_threshold(project, change):
    project.config["popularity"] |= change
    assert {"popular", *EVALUATION} <= set(project.planned()) <= VOTING | SHORTLIST


def test_one_files_content_even_with_an_older_date(project):
    file = project.folder / "flows/synthetic-day-1.csv"
    file.write_text(file.read_text().replace("Bot", "Bat"))
    os.utime(file, (0, 0))
    jobs = project.planned()
    assert (set(jobs), jobs["ingest"]) == (
        DATA | RANKING | SHORTLIST,
        1,
    )


@pytest.mark.parametrize(
    ("module", "rules"),
    [
        ("learners/catboost.py", EVALUATION),
        ("learners/xgboost.py", {"report"}),
        ("report/latex.py", END),
        ("selection/filters.py", RANKING),
    ],
)
def test_library_code(project, tmp_path, module, rules):
    shutil.copytree(ROOT / "src", tmp_path / "src")
    with (tmp_path / "src/featpop" / module).open("a") as source:
        source.write("EDITED = True\n")
    project.env["PYTHONPATH"] = str(tmp_path / "src")
    assert set(project.planned()) == rules


def test_a_dependencys_version(project, tmp_path):
    (tmp_path / "catboost-99.dist-info").mkdir()
    (tmp_path / "catboost-99.dist-info/METADATA").write_text("Name: catboost\nVersion: 99\n")
    project.env["PYTHONPATH"] = str(tmp_path)
    assert set(project.planned()) == EVALUATION


def test_one_core_gives_identical_tables(finished, tmp_path):
    project = Project(tmp_path)
    write_flows(tmp_path / "flows")
    project.run("--cores", "1")
    assert project.tables() == finished.tables()
    assert project.read("popularity/evaluation").equals(finished.read("popularity/evaluation"))


def test_bad_input_ends_on_its_cause_and_sets_the_old_result_aside(project):
    with (project.folder / "flows/synthetic-day-1.csv").open("a") as file:
        file.write("80,6,22")
    output = project.run(ok=False)
    assert "error: flows/synthetic-day-1.csv, line 2703: 3 fields" in output[-500:]
    assert "Traceback" not in output
    assert not (project.results / "run.json").exists()
    assert (project.results / "outdated-run.json").exists()


def test_a_bad_config_is_one_line(project):
    project.config["popularity"]["rankers"] = ["chi"]
    assert (
        project.run(ok=False).splitlines()[-1].endswith("unknown value 'chi'; did you mean 'chi2'?")
    )
