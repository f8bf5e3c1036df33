"""Test the public API, which users import from `featpop`."""

import json
import shutil
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import ROOT, connections, detected, run
from sklearn import compose, ensemble, pipeline, preprocessing

import featpop
from featpop.errors import InputError

FORMAT_1 = ROOT / "tests/format_1"


@pytest.mark.workflow
def test_the_notebook_runs(tmp_path):
    """The manual's notebook runs as a script, and its results are plausible."""
    cells = json.loads((ROOT / "docs/featpop.ipynb").read_bytes())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    checks = """
assert (verdicts["verdict"] == "attack").groupby(y != "Benign").mean().diff().iloc[1] > 0.5
assert len(selector.get_feature_names_out()) == 4
assert len(X) == results.table("data/cleaning", outcome="kept")["rows"].sum()
"""
    assert "Synthetic demo data" in run([sys.executable, "-c", code + checks], tmp_path)


@pytest.mark.workflow
def test_a_failed_run_raises_its_cause(tmp_path, monkeypatch):
    """Both a bad config and a failed job raise an `InputError` with the cause."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("x,y\n1,2\n")
    with pytest.raises(InputError, match="unknown key 'dat'"):
        featpop.run({"name": "a", "dat": {}})
    with pytest.raises(InputError, match=r"^a\.csv has no label column"):
        featpop.run({"name": "a", "data": {"files": ["a.csv"]}}, cores=1)


def test_results_of_format_1_can_still_be_read(tmp_path):
    """`Results` reads and filters old tables, and explains a wrong name, version or folder."""
    results = featpop.Results(FORMAT_1 / "results")
    assert len(results.names) == 8
    for name in results.names:
        stored = pd.read_parquet(FORMAT_1 / f"results/{name}.parquet")
        pd.testing.assert_frame_equal(results.table(name)[stored.columns], stored)
    assert len(results.table("popularity/evaluation", split="rows", method="all")) == 4
    with pytest.raises(InputError, match="did you mean 'popularity/evaluation'"):
        results.table("popularity/evaluations")
    assert len(results.table("popularity/evaluation", method=["all", "no such"])) == 4
    with pytest.raises(InputError, match="did you mean 'classifier'"):
        results.table("popularity/evaluation", clasifier="lightgbm")

    assert results.table("popularity/evaluation")["n_copies"].isna().all()

    shutil.copytree(FORMAT_1 / "results", tmp_path / "later")
    (tmp_path / "later/run.json").write_text('{"format_version": 99}')
    for folder, message in (("later", "Upgrade featpop"), ("none", "holds no finished run")):
        with pytest.raises(InputError, match=message):
            featpop.Results(tmp_path / folder)


def test_read_recovers_the_values_of_a_messy_file(tmp_path):
    """`read` copes with UTF-16, decimal commas and large numbers, and leaves out addresses."""
    flows = connections({"normal": 200, "flood": 60})
    flows["big"] = 3e9 + flows["bytes"]
    messy = flows.assign(src_ip=[f"10.0.0.{i % 9}" for i in range(260)])
    messy.to_csv(tmp_path / "a.csv", sep=";", decimal=",", index=False, encoding="utf-16")
    X, y = featpop.read(tmp_path / "a.csv")
    assert y.tolist() == flows["kind"].tolist()
    assert y.attrs["normal"] == ["normal"]
    expected = flows.drop(columns="kind").astype({"flag": "category", "bytes": float})
    pd.testing.assert_frame_equal(X, expected, check_like=True)


@pytest.mark.parametrize("study", ["popularity", "ccaid", "uiad"])
def test_a_frame_gets_the_verdicts_of_its_file(study):
    """`predict` on a pandas or polars frame agrees with `featpop detect` on the same rows."""
    expected, _ = detected(FORMAT_1 / f"{study}.npz", FORMAT_1 / "rows.csv")
    detector = featpop.load_detector(FORMAT_1 / f"{study}.npz")
    frame = pd.read_csv(FORMAT_1 / "rows.csv")
    for rows in (frame.set_axis(frame.index + 7), pl.from_pandas(frame)):
        verdicts = detector.predict(rows)
        np.testing.assert_allclose(verdicts["score"], expected["score"], rtol=1e-8)
        for column in ("verdict", "attack_type", "note"):
            assert verdicts[column].tolist() == expected[column].tolist()
    assert detector.predict(frame[:0]).empty
    with pytest.raises(InputError, match="The frame lacks"):
        detector.predict(frame.drop(columns=detector.features[0]))
    with pytest.raises(InputError, match="takes a frame with the columns"):
        detector.predict(frame.to_numpy())


@pytest.fixture(scope="module")
def flows():
    """Return X and y, where the features a to d shift less and less in attacks, and e and f not."""
    rng = np.random.default_rng(0)
    y = rng.choice(["normal", "dos", "scan"], 900)
    shifts = np.outer(y != "normal", [2, 1.5, 1, 0.8, 0, 0])
    return pd.DataFrame(rng.normal(shifts), columns=list("abcdef")), y


def chosen(X, y, **params):
    """Return the one-letter names of the features that the selector picks, as one string."""
    selector = featpop.FeaturePopularity("normal", **params).fit(X, y)
    return "".join(selector.get_feature_names_out())


def test_every_parameter_of_the_selector_has_an_effect(flows):
    """The rankers, `top_n`, `fst_a` and `shortlist_size` each change the selection."""

    def only_d(X, y):
        return np.abs(np.corrcoef(X.T, y)[-1, :-1]) * (np.arange(6) == 3)

    assert chosen(*flows) == "abcd"
    assert chosen(*flows, rankers=[only_d]) == "d"
    assert chosen(*flows, top_n=1) == "a"
    assert chosen(*flows, rankers=[only_d, {"name": "anova_f"}], fst_a=2) == "d"
    for method in ("shortlist", "calibrated", "paper"):
        assert chosen(*flows, method=method, shortlist_size=2) == "ab"


def test_the_selector_refuses_what_would_have_no_effect(flows):
    """A misspelt parameter is an error, and so are two rankers with the same name."""
    for rankers, message in (
        ([{"name": "lightgbm", "params": {"num_leavs": 3}}], "did you mean 'num_leaves'"),
        (["lightgbm", {"name": "lightgbm", "params": {"num_leaves": 3}}], "two are called"),
    ):
        with pytest.raises(ValueError, match=message):
            chosen(*flows, rankers=rankers)


def test_the_manuals_pipeline_takes_a_selected_text_column(flows):
    """The last example in `own-methods.md` still fits when a text feature is selected."""
    X, y = flows
    X = X.assign(state=np.where(y == "normal", "FIN", "INT"))
    page = (ROOT / "docs/own-methods.md").read_text()
    last_example = page.rpartition("```python")[2].partition("```")[0]
    namespace = vars(compose) | vars(ensemble) | vars(pipeline) | vars(preprocessing)
    namespace["featpop"] = featpop
    exec(last_example.replace("Benign", "normal"), namespace)
    model = namespace["model"].fit(X, y)
    assert "state" in model[0].get_feature_names_out()
    assert ((model.predict(X) == "normal") == (y == "normal")).all()


def test_the_selector_takes_polars_and_never_selects_a_datetime(flows):
    """Dates stay out even if they give the label away, whereas a duration is a feature."""
    X, y = flows
    start = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(np.arange(900), "s")
    X = X.assign(day=start, a=pd.to_timedelta(X["a"], "s"))
    X["leak"] = pd.to_datetime(np.where(y == "normal", "2024-01-01", "2024-02-01"))
    X["date"] = X["leak"].dt.date
    X["proto"] = np.where(X["b"] > 1, "tcp", "udp")
    for frame, labels in ((X, y), (pl.from_pandas(X), pl.Series(y))):
        selector = featpop.FeaturePopularity("normal").fit(frame, labels)
        names = list(selector.get_feature_names_out())
        assert set("abcd") <= set(names) <= {*"abcd", "proto"}
        assert selector.transform(frame).shape == (900, len(names))
