"""featpop as a `module` of another Snakemake workflow."""

import re
import sys

import pytest
import yaml
from helpers import ROOT, connections, run

from featpop import config as configuration
from featpop.errors import InputError
from featpop.workflow.run_config import parse_module_config

STUDY = """
name: 2024-05-06
data: {format: table, label: kind, normal: ["no"], files: [flows.csv]}
datasets: {flood: [1.10]}
evaluation: {folds: 2, repeats: 1}
popularity: {rankers: [chi2], classifiers: [decision_tree], methods: [calibrated], draws: 2}
"""
AS_DEPLOYED = f"""
configfile: "config/config.yaml"

module featpop:
    snakefile: "{ROOT}/workflow/Snakefile"
    config: config

use rule * from featpop
"""
DERIVED = """
use rule kernel as mine with:
    output: done="mine.done"
"""


def snakemake(folder, *options, ok=True):
    return run([sys.executable, "-m", "snakemake", "--cores", "2", *options], folder, ok=ok)


@pytest.fixture
def folder(tmp_path):
    flows = connections({"no": 300, "flood": 80}).replace({"flood": "1.10"})
    flows.to_csv(tmp_path / "flows.csv", index=False)
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_text(STUDY)
    (tmp_path / "Snakefile").write_text(AS_DEPLOYED)
    return tmp_path


@pytest.mark.workflow
def test_as_snakedeploy_writes_it(folder, monkeypatch):
    results = folder / "results/2024-05-06"
    snakemake(folder)
    assert "rate" in (results / "summary.txt").read_text()
    assert (results / "popularity/detector.npz").exists()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(folder / "elsewhere"))  # This changes the command.
    assert "Nothing to be done" in snakemake(folder)
    monkeypatch.undo()

    # Without the hooks too, no old result passes for new after a failure.
    (results / "popularity/mine.parquet").touch()
    flows = (folder / "flows.csv").read_text()
    (folder / "flows.csv").write_text(flows + "1,2\n")
    snakemake(folder, ok=False)
    files = [*results.glob("*.*"), *results.glob("popularity/**/*.*")]
    assert [file.name for file in files if "outdated-" not in file.name] == ["mine.parquet"]

    (folder / "flows.csv").write_text(flows)
    (folder / "more.yaml").write_text(
        "studies: [sampling]\nsampling: {ratios: '1:1', classifiers: svm}"
    )
    snakemake(folder, "--configfile", "more.yaml")
    assert (results / "sampling/tables/advice.tex").exists()
    assert [file.name for file in results.glob("*popularity/**/*")] == ["mine.parquet"]
    assert not list(results.glob("outdated-*"))


@pytest.mark.workflow
def test_the_manuals_larger_workflow(folder):
    manual = (ROOT / "docs/workflow.md").read_text()
    snakefile = re.search(r"```python\n(configfile.*?)```", manual, re.DOTALL)[1]
    (folder / "Snakefile").write_text(snakefile.replace("path/to/featpop", str(ROOT)))
    study = yaml.safe_load(STUDY.replace("1.10", '"1.10"')) | {"name": "web"}
    (folder / "config.yaml").write_text("journal: none")
    (folder / "other.yaml").write_text(yaml.safe_dump({"journal": "ieee", "featpop": study}))
    output = snakemake(folder, "--configfile", "other.yaml")
    assert "localrule featpop_report:" in output
    assert r"\begin{tabular}" in (folder / "paper/metrics.tex").read_text()
    assert "rate" in (folder / "results/web/summary.txt").read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("    config: config\n", ""), "needs a config"),
        (("    config: config\n", "    config: config\n    prefix: 'a'\n"), "takes no `prefix`"),
        (("from featpop\n", "from featpop\n" + DERIVED), "from MODULE as mine"),
    ],
)
@pytest.mark.workflow
def test_a_module_that_cannot_work_says_why(folder, change, message):
    (folder / "Snakefile").write_text(AS_DEPLOYED.replace(*change))
    assert message in snakemake(folder, "--dry-run", ok=False)


@pytest.mark.parametrize("files_are_known", [True, False])
@pytest.mark.parametrize(
    ("text", "key"),
    [
        (STUDY.replace('"no"', "no"), "data.normal"),
        (STUDY + "studies: sampling\nsampling: {ratios: [9:1]}", "sampling.ratios"),
        (STUDY.replace("flood:", "off:"), "datasets"),
    ],
)
def test_a_value_that_yaml_has_misread_is_refused(tmp_path, text, key, files_are_known):
    text = text.replace("2024-05-06", "a")
    (tmp_path / "my.yaml").write_text(text)
    with pytest.raises(InputError, match=f"{key}.*[Qq]uote"):
        parse_module_config(yaml.safe_load(text), [tmp_path / "my.yaml"] if files_are_known else [])


@pytest.mark.parametrize("label", ["9:1", "010", "0x50"])
def test_a_label_in_another_base_is_refused(tmp_path, label):
    (tmp_path / "my.yaml").write_text(text := STUDY.replace("1.10", label))
    with pytest.raises(InputError, match=f'datasets.flood.*Quote it, as in "{label}"'):
        parse_module_config(yaml.safe_load(text), [tmp_path / "my.yaml"])


@pytest.mark.parametrize("file", [ROOT / "config.yaml", *ROOT.glob("config/*.yaml")], ids=str)
def test_each_shipped_config_means_the_same_in_a_module(file):
    parsed = parse_module_config(yaml.safe_load(file.read_text()), [file])
    assert parsed.model_dump() == configuration.load([file]).model_dump()
