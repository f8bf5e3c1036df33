"""Test users' own rankers, classifiers and lists, the baselines, and the sweep over `top_n`."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import (
    ROOT,
    SMALLEST,
    Project,
    follow,
    loaded,
    need,
    run,
    sample_of,
    store_of,
    write_flows,
)
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from featpop import Results
from featpop.components import Component
from featpop.config import Config
from featpop.data.ingest.layout import ReadSettings
from featpop.errors import InputError
from featpop.learners.catalog import learner_of
from featpop.report.methods import describe_components
from featpop.selection import BASELINES
from featpop.selection.rankers.scoring import on_positive_scale, ranks, score
from featpop.selection.tryout import try_out
from featpop.studies.popularity.given import given_lists
from featpop.workflow.fingerprint import fingerprint


@pytest.fixture(scope="module")
def paper(shared, tmp_path_factory):
    """Follow the steps of docs/own-methods.md, and return the folder with its run and paper."""
    need("pdflatex")
    folder = tmp_path_factory.mktemp("paper")
    shutil.copy(shared / "ids2018/sample.csv", folder / "flows.csv")
    follow(ROOT / "docs/own-methods.md", folder)
    return folder


@pytest.mark.workflow
def test_the_manual_takes_a_ranker_to_a_two_column_paper(paper):
    """The paper compiles cleanly, and names the user's ranker, its parameters and the source."""
    log = (paper / "paper.log").read_text()
    text = run(["pdftotext", "paper.pdf", "-"], paper)
    assert not re.findall(r"Overfull \\hbox|undefined", log)
    for shown in ("Table I compares", "spread", "mRMR", "quantile=0.75", "3-fold", "Khoshgoftaar"):
        assert shown in " ".join(text.split())


@pytest.mark.parametrize(
    "document_class", ["[conference]{IEEEtran}", "{llncs}", "[twocolumn]{article}"]
)
@pytest.mark.workflow
def test_every_table_fits_a_publishers_page(paper, document_class):
    """LaTeX reports no table that is too wide or too tall, and no label that is used twice."""
    tables = sorted(paper.glob("results/mine/popularity/tables/*.tex"))
    body = "".join(rf"\input{{{table}}}\clearpage " for table in tables if table.stem != "all")
    packages = r"\usepackage{array,booktabs,graphicx}"
    (paper / "every.tex").write_text(
        rf"\documentclass{document_class}{packages}\begin{{document}}{body}\end{{document}}"
    )
    log = run(["pdflatex", "-halt-on-error", "every.tex"], paper)
    assert not re.findall(r"Overfull \\hbox|Float too large.*|multiply defined", log)


@pytest.mark.workflow
def test_figures_are_a_column_wide_with_truetype_fonts(paper):
    """A column is 3.3 inches or 237.6 points wide, and publishers need embedded fonts."""
    figures = list(paper.glob("results/mine/popularity/figures/*.pdf"))
    assert {"roc", "precision_recall", "top_n"} <= {figure.stem for figure in figures}
    for figure in figures:
        assert re.search(r"Page size: +237\.6 x", run(["pdfinfo", figure], paper))
        fonts = run(["pdffonts", figure], paper).splitlines()[2:]
        assert {bool(re.search(r"TrueType +\S+ +yes", font)) for font in fonts} == {True}


@pytest.mark.workflow
def test_the_curves_show_the_users_own_baseline(paper):
    """The manual calls the user's baseline `spread`."""
    figure = paper / "results/mine/popularity/figures/roc.pdf"
    assert "spread" in run(["pdftotext", figure, "-"], paper)


@pytest.mark.workflow
def test_the_reports_links_lead_somewhere(paper):
    """Every anchor exists, and the links into the study's folder match its files."""
    folder = paper / "results/mine"
    page = (folder / "report.html").read_text()
    links = set(re.findall(r'href="([^"]+)"', page))
    anchors = [link.removeprefix("#") for link in links if link.startswith("#")]
    assert [anchor for anchor in anchors if f'id="{anchor}"' not in page] == []
    files = {str(file.relative_to(folder)) for file in folder.glob("popularity/**/*.*")}
    linked = {link for link in links if link.startswith("popularity/")}
    assert linked <= files
    for file in files - linked:  # The page leaves out only the tables that have no rows.
        assert pd.read_csv((folder / file).with_suffix(".csv")).empty, file


@pytest.mark.workflow
def test_baselines_and_given_lists_share_the_shortlists_folds(paper):
    """Differences are paired by fold. Baselines list features even if the labels are shuffled."""
    results = Results(paper / "results/mine")
    scores = results.table("popularity/evaluation", protocol="nested")
    auc = scores.pivot(index=["dataset", "fold"], columns="method", values="auc")
    comparison = results.table("popularity/baseline_comparison", protocol="nested", method="mrmr")
    expected = (auc["mrmr"] - auc["shortlist"]).groupby("dataset").mean()
    np.testing.assert_allclose(comparison.set_index("dataset")["difference"], expected)
    assert set(scores["n_features"][scores["method"] == "published"]) == {4}
    assert scores.groupby(["dataset", "fold"])["n_test"].nunique().max() == 1
    shuffled = results.table("popularity/stability", across="shuffled", fst_a=None)
    assert dict(shuffled[["method", "mean_length"]].values) == {
        "shortlist": 0, "spread": 8, "anova_f": 8, "mrmr": 8
    }  # fmt: skip


@pytest.mark.workflow
def test_the_sweep_holds_the_main_lists_and_longer_ones(paper):
    """The lists grow with `top_n`, and at the main value of 20 they equal the main lists."""
    results = Results(paper / "results/mine")
    lists = {}
    for top_n in (10, 20, 30):
        swept = results.table("popularity/sweep_lists", top_n=top_n)
        lists[top_n] = set(swept.drop(columns=["top_n", "datasets"]).itertuples(index=False))
    main_lists = results.table("popularity/popularity").iloc[:, :4]
    assert lists[10] < lists[20] < lists[30]
    assert lists[20] == set(main_lists.itertuples(index=False))


@pytest.mark.workflow
def test_thresholds_from_training_rows_hold_on_test_rows(paper):
    """The false-alarm rate on the test rows is near the target of 1%."""
    scores = Results(paper / "results/mine").table("popularity/evaluation", method="all")
    assert 0.002 < scores["fpr"].median() < 0.03
    assert scores["tp"].min() > 0
    assert (scores[["tp", "fp", "fn", "tn"]].sum(axis=1) == scores["n_test"]).all()


@pytest.mark.workflow
def test_editing_own_code_reruns_just_its_jobs_and_a_mistake_stops_the_run_first(tmp_path):
    """The edited code is in a module that the user's ranker imports."""
    write_flows(tmp_path / "flows")
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/ranking.py").write_text("from .maths import gap\nmine = gap")
    maths = tmp_path / "lab/maths.py"
    maths.write_text("def gap(X, y): return X.std()")
    project = Project(tmp_path)
    project.config["popularity"] |= {"methods": ["paper"], "protocols": ["paper"]}
    project.config["popularity"]["rankers"] = [
        "chi2",
        {"name": "gap", "function": "lab.ranking.mine"},
    ]
    assert "gap must give a score for each of 12 columns" in project.run("--cores", "1", ok=False)
    assert not (project.results / "parts/ingest").exists()

    maths.write_text("def gap(X, y): return X.std(axis=0)")
    project.run()
    assert not project.planned()
    project.config["popularity"]["top_n"] = [20, 5]
    assert "rank" not in project.planned()
    maths.write_text("def gap(X, y): return X.mean(axis=0)")
    assert project.planned()["rank"] == len(project.config["datasets"])

    project.config["popularity"]["lists"] = {"theirs": ["Flow_IAT_Maxx"]}
    assert "is no feature. Did you mean 'Flow_IAT_Max'?" in project.run(ok=False)


def test_a_column_that_the_format_leaves_out_can_be_kept(tmp_path):
    """A list that names such a column is refused, with a hint at `data.keep`, which then works."""
    files = write_flows(tmp_path)[:1]
    lists = {"theirs": ["Dst Port", "Flow IAT Max"]}
    with pytest.raises(InputError, match=r"data\.keep"):
        given_lists(store_of(tmp_path, files), lists, ReadSettings(format="cic-ids2018"))
    store = store_of(tmp_path, files, keep=["Dst Port"])
    assert len(given_lists(store, lists, ReadSettings(format="cic-ids2018"))) == 2


@pytest.fixture(scope="module")
def planted():
    """Return a sample in which only columns 3 and 7 tell the label.

    Column 7 is a million times smaller than the others, and column 0 is constant.
    """
    rng = np.random.default_rng(0)
    attack = np.arange(400) % 2 == 1
    values = rng.normal(size=(400, 12))
    values[:, [3, 7]] += 1.5 * attack[:, None]
    values[:, 7] /= 1e6
    values[:, 0] = 1
    return sample_of(values * 1e3, attack)


@pytest.mark.parametrize(
    "ranker",
    [
        *BASELINES,
        Component("function", f_classif),
        Component("below zero", lambda X, y: -1 / f_classif(X, y)[0]),
        Component("class", "sklearn.ensemble.ExtraTreesClassifier", {"n_estimators": "20"}),
        Component("estimator", ExtraTreesClassifier(20)),
        Component("sorted", lambda X, y: pd.Series(f_classif(X, y)[0]).sort_values()),
        Component("selector", SelectKBest(k=2)),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_each_kind_of_ranker_finds_the_planted_columns(planted, ranker):
    """The kinds are the baselines, and functions and estimators with each form of result."""
    scores = score(ranker, planted, seed=0, size=4)
    feature_ranks = ranks(on_positive_scale(scores), planted.features)
    assert set(np.flatnonzero(feature_ranks <= 2)) == {3, 7}


def test_an_estimator_is_seeded_even_within_a_pipeline(planted):
    """The same seed gives the same scores, and a new seed gives different ones."""
    ranker = Component("forest", make_pipeline(StandardScaler(), ExtraTreesClassifier(3)))
    first, same_seed, new_seed = (score(ranker, planted, seed).tolist() for seed in (0, 0, 1))
    assert first == same_seed != new_seed


def test_catboost_takes_its_usual_names(planted):
    """`depth` and `n_estimators` replace the published `max_depth` and `iterations`."""
    learner = learner_of(Component("catboost", params={"depth": 2, "n_estimators": 3}))
    assert learner.as_published().fit(planted, 0).estimator.tree_count_ == 3


@pytest.mark.parametrize(
    "params", [{"n_estimators": 9, "max_depth": 2}, {"iterations": 9, "depth": 2}]
)
def test_the_methods_paragraph_gives_the_parameters_that_hold(params):
    assert describe_components([Component("catboost", params=params)]).endswith(
        "(iterations=9, max_depth=2)"
    )


def test_rounds_may_be_a_numpy_integer():
    assert try_out("ranker", Component("lightgbm", params={"n_estimators": np.int64(5)})) == b""


def test_a_forest_keeps_to_one_thread(planted):
    """This holds even if the user's parameters ask for more."""
    learner = learner_of(Component("random_forest", params={"n_estimators": 2, "n_jobs": 2}))
    assert learner.fit(planted, 0).estimator.n_jobs == 1


def test_a_library_has_a_version_whatever_its_import_name():
    assert "pillow" in map(str.lower, fingerprint("PIL.Image"))


def test_coefficients_count_per_standard_deviation(planted):
    """The telling column has values 1,000 times larger, and so a tiny raw coefficient."""
    rescaled = sample_of(planted.values[:, 1:6] / [1e3, 1e3, 1, 1e3, 1e3], planted.attack)
    assert score(Component("linear", LogisticRegression(max_iter=999)), rescaled, 0).argmax() == 2


@pytest.mark.parametrize("name", ["lightgbm", "xgboost"])
def test_native_boosters_are_those_of_the_libraries_classifiers(planted, name):
    """featpop's wrappers give the scores and importances of the libraries' own estimators."""
    from lightgbm import LGBMClassifier
    from xgboost import XGBClassifier

    params = {"n_estimators": 7, "max_depth": 2, "learning_rate": 0.5, "reg_alpha": 3}
    learner = learner_of(Component(name, params=params)).as_published().as_quick()
    quick_params = {"verbose": -1, "num_leaves": 8, "max_bin": 31, "importance_type": "gain"}
    if name == "xgboost":
        reference = XGBClassifier(**params)
    else:
        reference = LGBMClassifier(**params, **quick_params)
    model = learner.fit(planted, 0)
    values = planted.values.astype(np.float32)
    reference.fit(values, planted.attack)
    np.testing.assert_allclose(model(values), reference.predict_proba(values)[:, 1], rtol=1e-6)
    np.testing.assert_allclose(model.importances(), reference.feature_importances_, rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("xgboost", {"missing": 1}),
        ("xgboost", {"booster": "gblinear"}),
        ("lightgbm", {"class_weight": {0: 1, 1: 9}}),
        ("lightgbm", {"objective": None}),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_booster_honours_the_parameters_of_its_librarys_class(name, params):
    """None of these works through the native interface alone."""
    from lightgbm import LGBMClassifier
    from xgboost import XGBClassifier

    values = np.random.default_rng(0).integers(0, 4, (200, 3)).astype(np.float32)
    attack = (values[:, 0] == 1) ^ (np.arange(200) % 9 == 0)
    params = params | {"n_estimators": 2, "max_depth": 1}
    component = Component(name, params=params)
    try_out("classifier", component)
    model = learner_of(component).fit(sample_of(values, attack), 0)
    library_class = XGBClassifier if name == "xgboost" else LGBMClassifier
    reference = library_class(**params, n_jobs=1, random_state=0).fit(values, attack.astype(int))
    np.testing.assert_allclose(model(values), reference.predict_proba(values)[:, 1], rtol=1e-6)


def test_lightgbm_takes_its_own_name_for_the_rounds(planted):
    """`num_iterations` sets the number of trees, as `n_estimators` does."""
    model = learner_of(Component("lightgbm", params={"num_iterations": 3})).fit(planted, 0)
    assert model.estimator.booster_.num_trees() == 3


@pytest.mark.parametrize(
    ("kind", "component", "message"),
    [
        ("ranker", Component("a", "no_such.thing"), "a: cannot import no_such.thing"),
        ("ranker", Component("a", "sklearn.naive_bayes.GaussianNB"), "has no feature_importances_"),
        ("ranker", Component("a", "numpy.add"), "a failed: ValueError"),
        ("ranker", Component("chi2", params={"k": 1}), "unexpected keyword argument 'k'"),
        ("classifier", Component("lightgbm", params={"num_leafs": 3}), "did you mean 'num_leaves'"),
        ("classifier", Component("xgboost", params={"max_dept": 3}), "did you mean 'max_depth'"),
        (
            "classifier",
            Component("random_forest", params={"max_depth": -1}),
            "'max_depth' parameter",
        ),
        ("classifier", Component("catboost", params={"dept": 3}), "did you mean 'depth'"),
        ("classifier", Component("logitboost", params={"round": 3}), "did you mean 'rounds'"),
        ("classifier", Component("multinomial_nb", params={"alpha": 3}), "it takes none"),
        ("classifier", Component("lightgbm", params={"n_estimators": 0}), "whole number above 0"),
        ("classifier", Component("lightgbm", params={"early_stopping_round": 3}), "unknown param"),
        ("ranker", Component("a", lambda X, y: 1 / 0), r"zero \(test_own_methods.py, line \d+\)$"),
        ("ranker", Component("a", "numpy.no_such"), r"no attribute 'no_such'\.$"),
        ("ranker", Component("shap", params={"num_leavs": 3}), "did you mean 'num_leaves'"),
        ("classifier", Component("a", "sklearn.ensemble.IsolationForest"), "is no classifier"),
        ("classifier", Component("knn", params={"n_neighbors": -1}), "n_neighbors"),
    ],
)
def test_a_mistake_is_one_clear_line(kind, component, message):
    with pytest.raises(InputError, match=message):
        try_out(kind, component)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("rankers: [my.spread]", "give your own ranker or classifier a name"),
        ("rankers: [{name: mine}]", "unknown value 'mine'"),
        ("rankers: [{name: ../x, function: a.b}]", "a name has"),
        ("rankers: [{name: a, function: a.b, class: a.B}]", "both"),
        ("classifiers: [knn, {name: knn, params: {p: 1}}]", "two are called 'knn'"),
        ("baselines: [mrmmr]", "did you mean 'mrmr'"),
        ("lists: {paper: [a]}", "two lists would be called 'paper'"),
        ("baselines: [rfe], methods: [paper]", "compared with the shortlist"),
    ],
)
def test_a_wrong_entry_of_the_config_is_refused(tmp_path, setting, message):
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, SMALLEST + f"popularity: {{{setting}}}")


def test_the_recorded_config_gives_the_same_components(tmp_path):
    """Parameters keep their types when a config is written as JSON and read back."""
    entry = "{name: a, class: b.C, params: {rate: 1e-3, depth: null, weights: {0: 2}, kind: gini}}"
    config = loaded(
        tmp_path, SMALLEST + f"sampling: {{classifiers: [knn, {entry}]}}\nstudies: sampling"
    )
    reloaded = Config.model_validate_json(config.model_dump_json()).sampling.classifiers
    assert [classifier.as_setting() for classifier in reloaded] == [
        {"name": "knn", "source": "knn", "params": {}},
        {
            "name": "a",
            "source": "b.C",
            "params": {"rate": 0.001, "depth": None, "weights": {0: 2}, "kind": "gini"},
        },
    ]
