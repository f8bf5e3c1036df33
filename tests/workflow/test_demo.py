"""The tutorial's demo, from a wheel, and a study of one dataset from `pip install git+file://`."""

import json
import re
import site
import sys
from itertools import product

import pandas as pd
import pytest
from helpers import ROOT, TINY, follow, need, run

from featpop.io.sources.demo import PLANTED

pytestmark = pytest.mark.workflow


def installed(folder, package):
    """The `featpop` of a new environment, which borrows only the dependencies from this one."""
    run([sys.executable, "-m", "venv", "--without-pip", "env"], folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "env/bin/python"]
    run([*pip, "install", "--no-deps", package], folder)
    (packages,) = folder.glob("env/lib/python*/site-packages")
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    assert (packages / "featpop/workflow/Snakefile").exists()
    return folder / "env/bin/featpop"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    home, empty = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("an empty folder")
    run([sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT], home)
    printed = follow(ROOT / "docs/tutorial.md", empty, installed(home, *home.glob("*.whl")))
    return empty / "results/demo", printed


def test_the_tutorial_shows_what_its_commands_print(demo):
    """Each `text` block that follows a command holds lines that the command really prints."""
    page = (ROOT / "docs/tutorial.md").read_text()
    shown_outputs = re.findall(r"```sh\n[^`]*```\s*```text\n(.*?)```", page, re.DOTALL)
    assert len(shown_outputs) == len(demo[1]) == 4
    for shown, printed in zip(shown_outputs, demo[1], strict=True):
        # Scores may differ in their last digits on another processor.
        assert without_digits(shown) in without_digits(printed)


def without_digits(text):
    return re.sub(r"\d+", "", text)


def test_planted_features_are_popular(demo):
    results, (output, *_) = demo
    popular = pd.read_parquet(results / "popularity/popularity.parquet").query("fst_a == 4")
    for method, ds_a in product(["paper", "calibrated"], [2, 3]):
        listed = popular[(popular["method"] == method) & (popular["ds_a"] == ds_a)]
        assert set(PLANTED) <= set(listed["feature"]), (method, ds_a)
    ending = output[-2500:]
    assert all(word in ending for word in (*PLANTED, "ynthetic", "results/demo"))


def test_all_19_tables_in_three_forms_that_compile(demo):
    need("pdflatex")
    tables = demo[0] / "popularity/tables"
    index = (tables / "index.md").read_text()
    assert all(f"\n| {number} | Synthetic" in index for number in range(1, 20))
    assert all(
        path.with_suffix(s).exists() for path in tables.glob("*.csv") for s in (".md", ".tex")
    )
    run(["pdflatex", "-halt-on-error", "all.tex"], tables)


def test_the_run_is_recorded(demo):
    record = json.loads((demo[0] / "run.json").read_text())
    assert record["synthetic"]
    assert record["config"]["popularity"]["top_n"] == 20
    assert {"featpop", "python", "snakemake", "lightgbm", "scikit-learn"} <= set(record["versions"])
    for given in record["inputs"]:
        assert run(["sha256sum", given["file"]], demo[0].parents[1]).startswith(given["sha256"])


def test_one_dataset_and_one_ranker_from_a_git_install(tmp_path):
    config = TINY | {"data": {"source": "demo"}, "datasets": {"=1+1 <b>": ["Bot"]}}
    config["popularity"] = config["popularity"] | {"rankers": ["chi2"]}
    (tmp_path / "my.yaml").write_text(json.dumps(config))
    run([installed(tmp_path, f"git+file://{ROOT}"), "run", "my.yaml"], tmp_path)
    tables = tmp_path / "results/tiny/popularity/tables"
    assert "Down_Up_Ratio" in (tables / "popularity_fst1.csv").read_text()
    assert "'=1+1 <b> AUC" in (tables / "performance.csv").read_text()
