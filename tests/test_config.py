"""Test how a config is read, completed and refused."""

import json

import pytest
from helpers import FEATPOP, ROOT, SMALLEST, loaded, run

from featpop.config import find_files, load
from featpop.errors import InputError
from featpop.selection.chance.thresholds import default_ds_a, default_fst_a


def test_name_and_data_give_the_papers_settings(tmp_path):
    """The smallest config gets the paper's attacks, folds, repeats and thresholds."""
    config = loaded(tmp_path, SMALLEST)
    assert list(config.datasets) == ["bf", "sql", "xss"]
    assert (config.evaluation.folds, config.evaluation.repeats) == (5, 10)
    assert (config.popularity.fst_a, config.popularity.ds_a) == ([4, 5, 6, 7], [2, 3])


def test_thresholds_follow_the_number_of_voters():
    """The default `fst_a` depends on the number of rankers, and `ds_a` on that of attacks."""
    assert [default_fst_a(n) for n in (1, 2, 4)] == [[1], [2], [3, 4]]
    assert [default_ds_a(n) for n in (1, 2, 3, 14)] == [[1], [2], [2, 3], [2, 6, 10, 14]]


def test_overrides_merge_key_by_key(tmp_path):
    """An override of one key in `evaluation` leaves the file's other keys there in force."""
    config = loaded(tmp_path, SMALLEST + "evaluation: {folds: 3}", evaluation={"repeats": "2"})
    assert (config.evaluation.folds, config.evaluation.repeats) == (3, 2)


def test_labels_stay_as_typed(tmp_path):
    """Values that YAML 1.1 would read as numbers or truth values remain text."""
    config = loaded(
        tmp_path, "name: 2018\ndata: {files: a.csv, normal: no}\ndatasets: {1: [007, 9:1]}"
    )
    assert config.name == "2018"
    assert config.data.normal == ["no"]
    assert config.datasets == {"1": ["007", "9:1"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sead: 1", "unknown key 'sead'; did you mean 'seed'"),
        ("popularity: {topn: 5}", "popularity: unknown key 'topn'; did you mean 'top_n'"),
        (
            "popularity: {rankers: [chi_2]}",
            r"popularity\.rankers: unknown value 'chi_2'; did you mean 'chi2'",
        ),
        ("popularity: {fst_a: [8]}", r"popularity\.fst_a: 8 is above the number of rankers.* is 7"),
        ("popularity: {ds_a: 4}", r"popularity\.ds_a: 4 is above the number of datasets.* is 3"),
        ("evaluation: {folds: 1}", r"evaluation\.folds: .* greater than or equal to 2"),
        ("evaluation: {balancing: smot}", "did you mean 'smote'"),
        (
            "studies: [popularity, sampling]\nevaluation: {balancing: smote}",
            "the study sampling would ignore 'smote'",
        ),
        ("datasets: {a: [BENIGN]}", r"datasets\.a: 'BENIGN' is also under data\.normal"),
        ("uiad: {runs: 1}", r"would not run\. Add `studies: \[uiad\]`"),
        ("name: other", "line 3: .*'name' is set twice"),
        ("seed: [", "line 3: not valid YAML"),
    ],
)
def test_refused_configs(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, SMALLEST + text)


def test_a_name_cannot_leave_the_results_folder(tmp_path):
    with pytest.raises(InputError, match="name: use letters"):
        loaded(tmp_path, SMALLEST, name="../up")


def test_each_file_is_found_once(tmp_path, monkeypatch):
    """A file that several patterns match is listed once, and a pattern must match some file."""
    monkeypatch.chdir(tmp_path)
    for name in ("b[1].csv", "a.csv"):
        (tmp_path / name).touch()
    patterns = ["b[1].csv", "*.csv", str(tmp_path / "a.csv")]
    assert find_files("files", patterns) == ["a.csv", "b[1].csv"]
    with pytest.raises(InputError, match=r"files: no file matches '\*\.tsv'"):
        find_files("files", ["*.csv", "*.tsv"])


@pytest.mark.parametrize("path", [ROOT / "config.yaml", *sorted(ROOT.glob("config/*.yaml"))])
def test_shipped_configs_are_valid(path):
    assert load([path]).studies


def test_the_command_schema_prints_the_configs_schema(tmp_path):
    schema = json.loads(run([FEATPOP, "schema"], tmp_path))
    assert schema["required"] == ["name"]
    assert schema["$defs"]["Evaluation"]["properties"]["folds"]["default"] == 5
