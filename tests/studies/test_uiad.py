"""The UIAD study: its two stages, its feature selection, its folds and its workflow."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import detected, nsl_kdd_store, sample_of, store_of, table_project
from scipy.special import expit
from sklearn.metrics import normalized_mutual_info_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from featpop import LogitBoost, NormalProfile
from featpop.data.ingest.layout import ReadSettings
from featpop.detection.file_format import load
from featpop.errors import InputError
from featpop.evaluation.verdicts import rates
from featpop.seeds import seeded_generator
from featpop.selection.subsets import correlation_merit
from featpop.studies.uiad.experiments import run_experiment
from featpop.studies.uiad.hybrid import genetic_search, hybrid_selection
from featpop.studies.uiad.traffic import gather_traffic
from featpop.studies.uiad.training import UiadTrainer, folds_by_kind

TRAFFIC_SETTINGS = {"size": None, "sender": None, "max_rows": 50_000, "seed": 0}


def expected_failures(estimator):
    """Return the checks of scikit-learn's that an estimator may fail, each with the reason."""
    reason = 'labels such as "one" and "two", or -1 and 1, do not say which is normal'
    return {"check_classifiers_classes": reason} if isinstance(estimator, NormalProfile) else {}


@parametrize_with_checks(
    [NormalProfile(size=0), LogitBoost(rounds=3, trees=3)], expected_failed_checks=expected_failures
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


PORTS = [[80]] * 4 + [[22]]
"""Four normal rows and one attack row, each with a port as its only feature."""


@pytest.mark.parametrize(
    ("normal", "attack", "normal_argument"),
    [
        ("normal", "attack", None),
        ("Benign", "Attack", None),
        ("Benign", "DoS", None),
        (0, 1, None),
        ("one", "two", "one"),
        ("two", "one", "two"),
        (1, -1, 1),
        (1, 0, 1),
    ],
)
def test_the_profile_is_of_the_normal_rows(normal, attack, normal_argument):
    """The normal label is recognised or passed, whichever way the two labels sort."""
    model = NormalProfile(normal=normal_argument).fit(PORTS, [normal] * 4 + [attack])
    assert model.predict([[80], [22], [443]]).tolist() == [normal, attack, attack]


@pytest.mark.parametrize(
    ("labels", "normal_argument"),
    [(["one", "two"], None), ([1, -1], None), (["normal", "attack"], "ok")],
)
def test_the_normal_label_is_never_guessed(labels, normal_argument):
    with pytest.raises(ValueError, match="pass normal="):
        NormalProfile(normal=normal_argument).fit(PORTS, np.repeat(labels, [4, 1]))


def test_the_profile_by_hand():
    """Check the verdict, the distance and the summed score against a worked example."""
    # In 16 rows, attributes with 2 and 4 distinct values score log 8 and log 4, or 60% and 40%.
    normal = np.column_stack([np.tile([1, 2], 8), np.tile([10, 20, 30, 40], 4)])
    profile = NormalProfile().fit([*normal, [7, 70]], [0] * 16 + [1]).profile_
    np.testing.assert_allclose(
        profile.fields(np.array([[1, 40], [7, 40], [2, 70], [0, 0]])),
        [[0, 0, 100], [1, 60, 40], [1, 40, 60], [1, np.hypot(60, 40), 0]],
        atol=1e-12,
    )


def test_size_is_measured_against_the_senders_own():
    """A sender with enough normal rows has its own mean and variance, and others share one."""
    sizes = np.concatenate([np.tile([90, 110], 20), np.tile([900, 1100], 20), [5]])
    rows = np.column_stack([sizes, [1] * 40 + [2] * 40 + [3]])
    model = NormalProfile([0], size=0, sender=1).fit(rows, sizes == 5)
    new_rows = np.array([[1000, 1], [1000, 2], [5000, 3]], float)
    variance = [100 * 40 / 39, 1, sizes[:-1].var(ddof=1)]
    np.testing.assert_allclose(
        model.profile_.chebyshev(new_rows), variance / np.array([900, 1, 4450]) ** 2
    )
    assert model.predict(new_rows).tolist() == [True, False, True]


def test_training_rows_get_their_fields_out_of_sample():
    """A normal row's unique value must count as new, although the final profile holds it."""
    # From row 100 on, each value is unique, and so is new to a profile built without its row.
    values = np.column_stack([np.arange(200), np.zeros(200)])
    values[:100, 0] = 0
    attack = np.arange(200) >= 190
    trainer = UiadTrainer(["f00", "f01"], size_feature=None, false_alarms=0.01)
    profile, fields = trainer.fit_profile(sample_of(values, attack), seed=0)
    distances_in_sample = profile.fields(values)[:, 1]
    distances_out_of_sample = fields[:, 1]
    assert (distances_in_sample[~attack] == 0).all()
    assert ((distances_out_of_sample > 0) == (values[:, 0] > 0)).all()


def test_logitboost_takes_newton_steps():
    """Check two rounds of boosting against a worked example."""
    # From p = 1/2 the response is 2, and then 1 / p. Every tree splits the two values apart.
    X = np.repeat([[0.0], [1]], 50, axis=0)
    y = np.repeat([0, 1], 50)
    model = LogitBoost(rounds=2, random_state=0).fit(X, y)
    log_odds = 2 + 1 / expit(2)
    np.testing.assert_allclose(model.predict_proba([[0], [1]])[:, 1], expit([-log_odds, log_odds]))


def test_the_filters_merit_follows_halls_formula():
    """Compare the merit of two features with one from scikit-learn's mutual information."""
    rng = np.random.default_rng(0)
    attack = np.arange(400) % 2
    strong = np.where(rng.random(400) < 0.8, attack, rng.integers(3, size=400))
    weak = np.where(rng.random(400) < 0.5, attack, rng.integers(3, size=400))
    symmetrical_uncertainty = normalized_mutual_info_score
    relevance = symmetrical_uncertainty(strong, attack) + symmetrical_uncertainty(weak, attack)
    redundancy = symmetrical_uncertainty(strong, weak)
    merit = correlation_merit(sample_of(np.column_stack([strong, weak]), attack), rng)
    assert merit(np.array([True, True])) == pytest.approx(relevance / np.sqrt(2 + 2 * redundancy))


@pytest.mark.parametrize("n_features", [1, 2, 10])
def test_the_search_finds_the_best_of_all_sets(n_features):
    """Compare the genetic search with an exhaustive one."""
    weights = np.random.default_rng(n_features).normal(size=(n_features, n_features))

    def merit(mask):
        return expit(mask @ weights @ mask / 10)

    all_masks = [np.array(mask) for mask in product([True, False], repeat=n_features) if any(mask)]
    chosen = genetic_search(merit, n_features, generations=30, rng=seeded_generator(0))
    assert chosen.tolist() == max(all_masks, key=merit).tolist()


def test_selection_drops_noise_and_copies():
    """Features 0 and 1 decide the label, feature 5 copies feature 0, and the rest are noise."""
    values = np.random.default_rng(0).random((600, 6))
    values[:, 5] = values[:, 0]
    attack = (values[:, 0] > 0.7) | (values[:, 1] > 0.7)
    selection = hybrid_selection(sample_of(values, attack), seeded_generator(0))
    after_wrapper = selection.query("stage == 'wrapper'")
    assert set(after_wrapper["feature"]) in ({"f00", "f01"}, {"f01", "f05"})
    assert after_wrapper["accuracy"].min() > 0.97


def test_a_kind_of_attack_is_held_out_whole():
    """Each kind of attack gets a single fold, unless too few other attack rows would remain."""
    kinds = pd.Series(np.repeat(["normal", "a", "b", "c"], [100, 30, 20, 5]))
    sample = sample_of(np.arange(155)[:, None] // 2, kinds != "normal")
    folds = pd.Series(folds_by_kind(sample, kinds, seeded_generator(0)))
    assert folds.groupby(kinds).nunique().to_dict() == {"a": 1, "b": 1, "c": 1, "normal": 5}
    # The rows come in identical pairs, and each pair of normal rows shares a fold.
    assert (folds[:100:2].to_numpy() == folds[1:100:2].to_numpy()).all()

    # Holding out the merged kind would leave only five attack rows, so it is spread over the folds.
    merged_kinds = kinds.replace("b", "a")
    merged_folds = folds_by_kind(sample, merged_kinds, seeded_generator(0))
    assert len(set(merged_folds[merged_kinds == "a"])) == 5


def first_run(store, traffic, features, data, false_alarms):
    """Return the outputs of run 0, as if hybrid selection had chosen these features."""
    selection = pd.DataFrame({"stage": "wrapper", "feature": features})
    read_settings = ReadSettings(**data)
    return run_experiment(store, traffic, selection, read_settings, false_alarms, run=0, seed=0)


def table_traffic(folder, test_name, **settings):
    """Return the store and the traffic of the folder's `train.csv` and the named test file."""
    store_folder = folder / test_name
    test_file = folder / f"{test_name}.csv"
    store = store_of(
        store_folder, [folder / "train.csv"], [test_file], format="table", label="kind"
    )
    ingested_files = sorted(store_folder.glob("*.parquet"))
    settings = TRAFFIC_SETTINGS | settings
    traffic = gather_traffic(store, ingested_files, format_name="table", normal=["ok"], **settings)
    return store, traffic


@pytest.mark.slow
def test_the_test_rows_do_not_affect_the_detector(tmp_path):
    """Changing the test file must leave the threshold, the choices and the trees as they were."""
    table_project(tmp_path, "uiad")
    changed = pd.read_csv(tmp_path / "test.csv").eval("rate = rate * 9").assign(flag="other")
    changed.to_csv(tmp_path / "changed.csv", index=False)
    data = {"format": "table", "label": "kind", "normal": ["ok"], "where": {}}

    def learned_with(test_name):
        store, traffic = table_traffic(tmp_path, test_name)
        outputs = first_run(store, traffic, ["rate"], data, false_alarms=0.01)
        (tmp_path / "detector.npz").write_bytes(outputs["detector"])
        detector = load(tmp_path / "detector.npz")
        leaf_values = detector.engine.second.value.tolist()
        return detector.threshold, outputs["choices"].to_dict(), leaf_values

    assert learned_with("test") == learned_with("changed")


def test_a_misspelt_size_gets_a_suggestion(tmp_path):
    """The error must name the config key and the nearest numeric feature."""
    table_project(tmp_path, "uiad")
    with pytest.raises(InputError, match=r"data\.size: 'byte' .* did you mean 'bytes'"):
        table_traffic(tmp_path, "test", size="byte")


@pytest.mark.workflow
def test_the_study_and_its_detector(tmp_path):
    """Run the study with a size and a sender, and then run its detector on the test file."""
    project = table_project(tmp_path, "uiad", runs=2, classifiers=["random_forest"])
    project.config["data"] |= {"size": "bytes", "sender": "noise", "drop": ["noise"]}
    assert "featpop detect" in project.run()
    summary = " ".join((project.results / "summary.txt").read_text().split())
    assert "40 rows of attacks that training never saw: new" in summary
    means = project.read("uiad/evaluation").set_index("model")
    assert means.loc["uiad", "detection_rate"] > 0.85
    assert means.loc["uiad", "false_alarm_rate"] < 0.03

    # The saved detector is that of run 0, so it must give the same verdicts.
    run_rates = project.read("uiad/runs").query("model == 'uiad' and run == 0").iloc[0]
    output, _ = detected(project.results / "uiad/detector.npz", tmp_path / "test.csv")
    is_attack = pd.read_csv(tmp_path / "test.csv")["kind"] != "ok"
    is_flagged = output["verdict"] == "attack"
    assert (is_flagged & is_attack).sum() == run_rates["tp"]
    assert (is_flagged & ~is_attack).sum() == run_rates["fp"]


@pytest.mark.slow
def test_nsl_kdds_web_traffic(shared, tmp_path):
    """Check the rows and the rates of one run on the data that docs/uiad.md reports on."""
    store = nsl_kdd_store(tmp_path, shared, where={"Service": ["HTTP"]})
    ingested_files = sorted(tmp_path.glob("*.parquet"))
    settings = TRAFFIC_SETTINGS | {"max_rows": 8000}
    traffic = gather_traffic(
        store, ingested_files, format_name="nsl-kdd", normal=["normal"], **settings
    )
    test_rows = traffic.rows.query("part == 'test'")
    assert len(test_rows) == 7853
    assert test_rows["attack"].sum() == 1180
    assert (test_rows["label"] == "apache2").sum() == 737

    data = {"format": "nsl-kdd", "label": "class", "normal": ["normal"], "where": {}}
    counts = first_run(store, traffic, ["src_bytes", "flag"], data, false_alarms=0.005)["counts"]
    uiad_rates = rates(counts, ["model"]).set_index("model").loc["uiad"]
    assert uiad_rates["recall"] > 0.77
    assert uiad_rates["fpr"] < 0.02  # docs/uiad.md says why this is not the 0.5% of training.
