"""A misspelt filter of the results is an error, and an empty answer to a valid filter is not."""

import json

import pandas as pd
import pytest

from featpop.errors import InputError
from featpop.report.results import Results

CONFIG = {"studies": ["popularity"]}


@pytest.fixture
def results(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format_version": 1, "config": CONFIG}))
    (tmp_path / "popularity").mkdir()
    scores = {"split": ["rows", "time"], "classifier": ["lightgbm", "knn"], "dataset": ["a", "b"]}
    pd.DataFrame(scores).to_parquet(tmp_path / "popularity/evaluation.parquet")
    pd.DataFrame({"dataset": ["a"]}).to_parquet(tmp_path / "popularity/giveaways.parquet")
    return Results(tmp_path, "popularity")


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"split": "row"}, "'row'.*'rows', 'time'"),
        ({"split": ["time", "row"]}, "'row'.*'rows', 'time'"),
        ({"classifier": "LightGBM"}, "'LightGBM'.*'lightgbm', 'knn'"),
        ({"clasifier": "knn"}, "did you mean 'classifier'"),
    ],
)
def test_a_misspelt_filter_lists_the_valid_values(results, filters, message):
    with pytest.raises(InputError, match=message):
        results.table("evaluation", **filters)
    with pytest.raises(InputError, match=message):
        results.only(**filters)


def test_valid_filters_may_match_no_row(results):
    assert results.table("evaluation", split="rows", classifier="knn").empty
    assert results.table("giveaways", dataset="b").empty
    assert not results.only(dataset="b").has("giveaways")


def test_a_job_may_ask_for_what_the_run_lacks(results):
    assert Results(results.folder, "popularity", CONFIG).table("evaluation", split="groups").empty
