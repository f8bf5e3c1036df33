import pytest
from helpers import Project


@pytest.fixture(scope="module")
def study(shared, tmp_path_factory):
    data = {"format": "cic-ids2018", "files": [str(shared / "ids2018/sample.csv")]}
    config = {"name": "web", "data": data, "evaluation": {"repeats": 1}}
    project = Project(tmp_path_factory.mktemp("web"), config)
    project.run()
    return project


def test_the_papers_preparation(study):
    assert study.read("data/datasets").values.tolist() == [
        ["bf", 611, 6183],
        ["sql", 87, 6183],
        ["xss", 230, 6183],
    ]
    assert study.read("data/cleaning")["rows"].sum() == 8877
    assert study.read("popularity/rankings")["feature"].nunique() == 65


def test_the_papers_findings(study):
    listed = study.read("popularity/popularity").query(
        "method == 'paper' and fst_a == 4 and ds_a == 2"
    )
    assert {"Flow_Bytes_s", "Flow_IAT_Max", "Fwd_IAT_Total"} <= set(listed["feature"])
    scores = study.read("popularity/evaluation").query("protocol == 'paper' and method == 'all'")
    auc = scores.query("classifier == 'lightgbm'").groupby("dataset")["auc"].mean()
    assert list(auc) == pytest.approx([0.98] * 3, abs=0.015)
    assert "Rows of SQL Injection,87,87,yes" in study.tables()["published.csv"]
