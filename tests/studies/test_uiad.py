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
from featpop.studies.uiad.experiments import experiment
from featpop.studies.uiad.hybrid import genetic, select
from featpop.studies.uiad.stages import Design, folds_by_kind
from featpop.studies.uiad.traffic import gather

GATHER = {"size": None, "sender": None, "max_rows": 50_000, "seed": 0}


def expected_failures(estimator):
    reason = 'labels such as "one" and "two", or -1 and 1, do not say which is normal'
    return {"check_classifiers_classes": reason} if isinstance(estimator, NormalProfile) else {}


@parametrize_with_checks(
    [NormalProfile(size=0), LogitBoost(rounds=3, trees=3)], expected_failed_checks=expected_failures
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


ROWS = [[80]] * 4 + [[22]]


@pytest.mark.parametrize(
    ("normal", "attack", "given"),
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
def test_the_profile_is_of_the_normal_rows(normal, attack, given):
    model = NormalProfile(normal=given).fit(ROWS, [normal] * 4 + [attack])
    assert model.predict([[80], [22], [443]]).tolist() == [normal, attack, attack]


@pytest.mark.parametrize(
    ("labels", "given"), [(["one", "two"], None), ([1, -1], None), (["normal", "attack"], "ok")]
)
def test_the_normal_label_is_never_guessed(labels, given):
    with pytest.raises(ValueError, match="pass normal="):
        NormalProfile(normal=given).fit(ROWS, np.repeat(labels, [4, 1]))


def test_the_profile_by_hand():
    # 16 rows with 2 and with 4 values score log 8 and log 4, or 60% and 40%.
    normal = np.column_stack([np.tile([1, 2], 8), np.tile([10, 20, 30, 40], 4)])
    profile = NormalProfile().fit([*normal, [7, 70]], [0] * 16 + [1]).profile_
    np.testing.assert_allclose(
        profile.fields(np.array([[1, 40], [7, 40], [2, 70], [0, 0]])),
        [[0, 0, 100], [1, 60, 40], [1, 40, 60], [1, np.hypot(60, 40), 0]],
        atol=1e-12,
    )


def test_size_is_measured_against_the_senders_own():
    sizes = np.concatenate([np.tile([90, 110], 20), np.tile([900, 1100], 20), [5]])
    rows = np.column_stack([sizes, [1] * 40 + [2] * 40 + [3]])
    model = NormalProfile([0], size=0, sender=1).fit(rows, sizes == 5)
    new = np.array([[1000, 1], [1000, 2], [5000, 3]], float)
    variance = [100 * 40 / 39, 1, sizes[:-1].var(ddof=1)]
    np.testing.assert_allclose(
        model.profile_.chebyshev(new), variance / np.array([900, 1, 4450]) ** 2
    )
    assert model.predict(new).tolist() == [True, False, True]


def test_training_rows_get_their_fields_out_of_sample():
    # Every value is new to a profile that was built without its row.
    values = np.column_stack([np.arange(200) // 2 * 2 + np.arange(200) % 2, np.zeros(200)])
    values[:100, 0] = 0
    attack = np.arange(200) >= 190
    profile, fields = Design(["f00", "f01"], None, 0.01).first_stage(sample_of(values, attack), 0)
    assert (profile.fields(values)[~attack, 1] == 0).all()
    assert ((fields[:, 1] > 0) == (values[:, 0] > 0)).all()


def test_logitboost_takes_newton_steps():
    # From p = 1/2 the response is 2, and then 1 / p. Every tree splits the two values apart.
    rows, attack = np.repeat([[0.0], [1]], 50, axis=0), np.repeat([0, 1], 50)
    found = LogitBoost(rounds=2, random_state=0).fit(rows, attack).predict_proba([[0], [1]])[:, 1]
    odds = 2 + 1 / expit(2)
    np.testing.assert_allclose(found, expit([-odds, odds]))


def test_the_merit_is_halls():
    rng = np.random.default_rng(0)
    attack = np.arange(400) % 2
    values = np.column_stack(
        [np.where(rng.random(400) < p, attack, rng.integers(3, size=400)) for p in (0.8, 0.5)]
    )
    r = normalized_mutual_info_score  # which is symmetrical uncertainty
    expected = (r(values[:, 0], attack) + r(values[:, 1], attack)) / np.sqrt(2 + 2 * r(*values.T))
    assert correlation_merit(sample_of(values, attack), rng)(
        np.array([True, True])
    ) == pytest.approx(expected)


@pytest.mark.parametrize("features", [1, 2, 10])
def test_the_search_finds_the_best_of_all_sets(features):
    worth = np.random.default_rng(features).normal(size=(features, features))

    def merit(mask):
        return expit(mask @ worth @ mask / 10)

    best = max(
        (np.array(mask) for mask in product([True, False], repeat=features) if any(mask)), key=merit
    )
    assert genetic(merit, features, 30, seeded_generator(0)).tolist() == best.tolist()


def test_selection_drops_noise_and_copies():
    values = np.random.default_rng(0).random((600, 6))
    values[:, 5] = values[:, 0]
    kept = select(
        sample_of(values, (values[:, 0] > 0.7) | (values[:, 1] > 0.7)), seeded_generator(0)
    )
    last = kept.query("stage == 'wrapper'")
    assert set(last["feature"]) in ({"f00", "f01"}, {"f01", "f05"})
    assert last["accuracy"].min() > 0.97


def test_a_kind_of_attack_is_held_out_whole():
    kinds = pd.Series(np.repeat(["normal", "a", "b", "c"], [100, 30, 20, 5]))
    sample = sample_of(np.arange(155)[:, None] // 2, kinds != "normal")
    folds = pd.Series(folds_by_kind(sample, kinds, seeded_generator(0)))
    assert folds.groupby(kinds).nunique().to_dict() == {"a": 1, "b": 1, "c": 1, "normal": 5}
    few = kinds.replace("b", "a")  # without `a`, five attack rows would be left
    assert len(set(folds_by_kind(sample, few, seeded_generator(0))[few == "a"])) == 5
    assert (folds[:100:2].to_numpy() == folds[1:100:2].to_numpy()).all()


def first_run(store, traffic, features, data, false_alarms):
    selected = pd.DataFrame({"stage": "wrapper", "feature": features})
    return experiment(store, traffic, selected, ReadSettings(**data), false_alarms, run=0, seed=0)


def test_test_rows_have_no_say(tmp_path):
    table_project(tmp_path, "uiad")
    changed = pd.read_csv(tmp_path / "test.csv").eval("rate = rate * 9").assign(flag="other")
    changed.to_csv(tmp_path / "changed.csv", index=False)
    data, found = {"format": "table", "label": "kind", "normal": ["ok"], "where": {}}, []
    for name in ("test", "changed"):
        files = [tmp_path / "train.csv"], [tmp_path / f"{name}.csv"]
        store = store_of(tmp_path / name, *files, format="table", label="kind")
        parts = sorted((tmp_path / name).glob("*.parquet"))
        traffic = gather(store, parts, format="table", normal=["ok"], **GATHER)
        made = first_run(store, traffic, ["rate"], data, false_alarms=0.01)
        (tmp_path / "m.npz").write_bytes(made["detector"])
        detector, choices = load(tmp_path / "m.npz"), made["choices"]
        found.append((detector.threshold, choices.to_dict(), detector.engine.second.value.tolist()))
    assert found[0] == found[1]
    with pytest.raises(InputError, match=r"data\.size: 'byte' .* did you mean 'bytes'"):
        gather(store, parts, format="table", normal=["ok"], **GATHER | {"size": "byte"})


@pytest.mark.workflow
def test_the_study_and_its_detector(tmp_path):
    project = table_project(tmp_path, "uiad", runs=2, classifiers=["random_forest"])
    project.config["data"] |= {"size": "bytes", "sender": "noise", "drop": ["noise"]}
    assert "40 rows of attacks that training never saw: new" in " ".join(project.run().split())
    means = project.read("uiad/evaluation").set_index("model")
    assert means.loc["uiad", "detection_rate"] > 0.85
    assert means.loc["uiad", "false_alarm_rate"] < 0.03
    first = project.read("uiad/runs").query("model == 'uiad' and run == 0").iloc[0]
    found, _ = detected(project.results / "uiad/detector.npz", tmp_path / "test.csv")
    attack, flagged = (
        pd.read_csv(tmp_path / "test.csv")["kind"] != "ok",
        found["verdict"] == "attack",
    )
    assert [(flagged & attack).sum(), (flagged & ~attack).sum()] == [first["tp"], first["fp"]]


def test_nsl_kdds_web_traffic(shared, tmp_path):
    store = nsl_kdd_store(tmp_path, shared, where={"Service": ["HTTP"]})
    data = {"format": "nsl-kdd", "label": "class", "normal": ["normal"], "where": {}}
    parts, fewer = sorted(tmp_path.glob("*.parquet")), GATHER | {"max_rows": 8000}
    traffic = gather(store, parts, format="nsl-kdd", normal=["normal"], **fewer)
    test = traffic.part("test")[1]
    assert (len(test), test["attack"].sum(), (test["label"] == "apache2").sum()) == (
        7853,
        1180,
        737,
    )
    counts = first_run(store, traffic, ["src_bytes", "flag"], data, false_alarms=0.005)["counts"]
    found = rates(counts, ["model"]).set_index("model").loc["uiad"]
    assert found["recall"] > 0.77
    assert found["fpr"] < 0.02  # docs/uiad.md says why this is not the 0.5% of training
