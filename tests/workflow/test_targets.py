"""Tables, figures and detectors are targets, and the rules describe themselves."""

import re
import sys
import zipfile
from html import unescape

import numpy as np
import pytest
from helpers import ROOT, TINY, WEB, Project, run

from featpop.selection.stability import nogueira

LABEL = "</script>*a* {{ 1 + 1 }} {x}"
POPULARITY = "results/tiny/popularity"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    config = TINY | {"data": {"source": "demo"}}
    config["datasets"] = {LABEL: WEB["bf"], "sql": WEB["sql"], "xss": WEB["xss"]}
    rankers = ["chi2", "lightgbm"]
    config["popularity"] = config["popularity"] | {"rankers": rankers, "baselines": ["anova_f"]}
    config["popularity"]["classifiers"] = ["decision_tree"]
    return Project(tmp_path_factory.mktemp("targets"), config)


def rules_run(output):
    return set(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE))


@pytest.mark.workflow
def test_each_kind_of_result_can_be_asked_for_by_its_path(project):
    rules = rules_run(project.run(f"{POPULARITY}/tables/performance.tex"))
    assert "paper_tables" in rules
    assert not rules & {"shortlist", "baseline", "oddities", "controls", "curve", "detector_folds"}
    table_13 = (project.results / "popularity/tables/performance.tex").read_text()
    assert "Table 13" in table_13

    project.run(f"{POPULARITY}/detector.npz")
    assert zipfile.is_zipfile(project.results / "popularity/detector.npz")
    assert not (project.results / "popularity/evaluation.parquet").exists()

    names = ("tables/baselines.tex", "tables/rule.md", "figures/roc.pdf")
    project.run(*(f"{POPULARITY}/{name}" for name in names))
    assert all((project.results / "popularity" / name).stat().st_size for name in names)

    remaining = {"figures", "try_out", "column_roles", "reproduction", "report", "all"}
    assert rules_run(project.run()) <= remaining
    assert table_13 in (project.results / "popularity/tables/all.tex").read_text()
    assert "MissingRuleException" in project.run(f"{POPULARITY}/tables/no_such.tex", ok=False)


@pytest.mark.workflow
def test_summary_and_report_have_the_tables_and_figures(project):
    project.run()
    index = (project.results / "popularity/tables/index.md").read_text()
    expected = set(re.findall(r"^\| \d+ \|.*\((\S+\.tex)\) \|$", index, re.MULTILINE))
    assert len(expected) == 11  # Two rankers cannot give the eight tables for fst_a 4 to 7.
    expected |= {path.name for path in project.results.glob("popularity/figures/*.pdf")}
    expected |= {"roc.pdf", "baselines.tex", "report.html"}
    assert expected <= set(re.findall(r"^results/\S*/(\S+)\t", project.run("--summary"), re.M))

    project.run("--report", "report.zip")
    with zipfile.ZipFile(project.folder / "report.zip") as archive:
        assert expected <= {name.rpartition("/")[2] for name in archive.namelist()}
        page = archive.read("report/report.html").decode()
    assert "Each curve is the mean over the test folds of" in page
    assert f"Features on which the rankers agree for {LABEL}" in unescape(page)
    assert LABEL not in page


@pytest.mark.workflow
def test_hardly_any_later_traffic_still_gives_a_report(shared, tmp_path):
    """Only one fold of later traffic has both classes, and it has too few normal rows to count."""
    data = {"format": "suricata", "files": str(shared / "suricata/westermo_right.eve.json.gz")}
    data |= {"incidents": str(shared / "westermo/incidents.csv"), "normal": ["normal", "GOOD-SSH"]}
    project = Project(tmp_path, TINY | {"data": data, "datasets": {"scan": "BAD-PORTSCAN2"}})
    project.run()
    checks = project.read("popularity/checks").set_index("check")["status"]
    assert checks["Holds on later traffic"] == "not_tested"
    assert np.isnan(nogueira([1, 1], lists=1, features=5))  # A single fold has no stability.


# Between them, these three configs define every rule.
EVERY_STUDY = [
    "--config",
    "studies=[popularity,sampling,ccaid,uiad,algorithm_selection]",
    "data={test_files: LICENSE}",
    "popularity={top_n: [20, 10], baselines: [rfe]}",
]
ACROSS_NETWORKS = ["--configfile", "tests/two_networks.yaml"]
BENCHMARK = [*ACROSS_NETWORKS, "--config", "studies=[benchmark]"]


@pytest.mark.workflow
def test_every_rule_has_a_description_of_its_own():
    descriptions = {}
    for options in (EVERY_STUDY, ACROSS_NETWORKS, BENCHMARK):
        output = run([sys.executable, "-m", "snakemake", "--list-rules", *options], ROOT)
        descriptions |= dict(re.findall(r"^(\w+)(?: \((.*)\))?$", output, re.MULTILINE))
    rules = [path.read_text() for path in (ROOT / "Snakefile", *ROOT.glob("workflow/**/*.smk"))]
    assert set(descriptions) == set(re.findall(r"^ *rule (\w+):", "".join(rules), re.MULTILINE))
    assert all(descriptions.values())
    assert len(set(descriptions.values())) == len(descriptions)


def test_the_manual_lists_every_wildcard():
    rules = "".join(path.read_text() for path in ROOT.glob("workflow/**/*.smk"))
    wildcards = set(re.findall(r'f"\{LOGS\}/.*', rules))
    wildcards = {name for log in wildcards for name in re.findall(r"\{\{(\w+)\}\}", log)}
    manual = (ROOT / "docs/workflow.md").read_text()
    assert set(re.findall(r"^\| `\{(\w+)\}` \|", manual, re.MULTILINE)) == wildcards


@pytest.mark.workflow
def test_the_manuals_rule_graph_is_current(tmp_path):
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile"]
    graph = run([*snakemake, "--rulegraph"], tmp_path)
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[start], names[end]) for start, end in re.findall(r"(\d+) -> (\d+)", graph)}
    picture = (ROOT / "docs/rulegraph.svg").read_text()
    drawn = dict(re.findall(r"<title>(\d+)</title>.*?<text[^>]*>(\w+)<", picture, re.DOTALL))
    arrows = re.findall(r"<title>(\d+)&#45;&gt;(\d+)</title>", picture)
    assert set(drawn.values()) == set(names.values()), "run `make rulegraph`"
    assert arrows
    assert {(drawn[start], drawn[end]) for start, end in arrows} <= edges
