"""The study across networks, and `featpop adapt`, on made-up networks and on real ones."""

import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import FEATPOP, ROOT, Project, detected, loaded, run, store_of

from featpop.commands.adapt import adapt
from featpop.commands.init import config_text, networks_text
from featpop.data.splitting.holdout import halves
from featpop.detection.adaptation.subspaces import Grid, Grower
from featpop.detection.file_format import load, load_known
from featpop.errors import InputError
from featpop.io.formats import load_format
from featpop.studies.transfer.matching import matches
from featpop.trees.forest import Forest

SIZES = {"ok": 1500, "flood": 120, "upload": 80, "rare": 5}


def flows(level, seed, sizes=SIZES):
    """Attacks stand out in `rate` on every network. All of a network's rows lie at its `level`."""
    rng = np.random.default_rng(seed)
    kind = rng.permutation(np.repeat(list(sizes), list(sizes.values())))
    return pd.DataFrame(
        {
            "rate": level * rng.lognormal(2.0 * (kind != "ok"), 0.2),
            "bytes": level * rng.integers(200, 300, len(kind)) * np.where(kind == "upload", 40, 1),
            "noise": rng.normal(size=len(kind)),
            "flag": rng.choice(["SF", f"S{level}"], len(kind)),
            f"only_{level}": rng.normal(size=len(kind)),
            "kind": kind,
        }
    ).round(3)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, networks = tmp_path_factory.mktemp("transfer"), {}
    for name, level in (("campus", 1), ("=plant <b>", 30)):
        flows(level, seed=level).to_csv(folder / f"{level}.csv", index=False)
        networks[name] = {
            "format": "table",
            "files": f"{level}.csv",
            "label": "kind",
            "normal": "ok",
        }
    settings = {"rankers": ["chi2"], "top_n": 1, "labels": [5], "repeats": 1, "shortlist_size": 2}
    project = Project(folder, {"name": "two", "networks": networks, "transfer": settings})
    project.run()
    return project


@pytest.fixture
def local(project, tmp_path):
    """The study's detector, and files of a third network."""
    for name in ("detector.npz", "detector.attacks.npz"):
        shutil.copy(project.results / "transfer" / name, tmp_path)
    flows(900, 1, {"ok": 3000}).drop(columns="kind").to_csv(tmp_path / "normal.csv", index=False)
    flows(900, 2, SIZES | {"ok": 4000}).to_csv(tmp_path / "later.csv", index=False)
    return tmp_path


def flagged(model, file):
    verdicts, _ = detected(model, file)
    return (verdicts["verdict"] == "attack").groupby(pd.read_csv(file)["kind"]).mean()


@pytest.mark.workflow
def test_local_normal_rows_mend_what_a_frozen_detector_gets_wrong(project):
    rows = project.read("transfer/evaluation")
    assert set(rows["attack"]) == {"flood", "upload"}
    means = rows.groupby(["features", "setting"])[["recall", "false_alarms"]].mean().loc["all"]
    assert means["false_alarms"]["frozen"] > 0.2
    assert (means.drop("frozen")["false_alarms"] < 0.03).all()
    assert (means.drop("frozen")["recall"] > 0.8).all()
    controls = {"pooled_lightgbm", "isolation_forest", "labels_alone", "hidden_attacks"}
    assert set(project.read("transfer/controls")["control"]) == controls | {"random_reference"}


@pytest.mark.workflow
def test_the_report_says_what_holds_and_what_the_other_networks_add(project):
    features = project.read("transfer/features").groupby("feature").min()
    assert list(features.index) == ["bytes", "flag", "noise", "rate"]
    assert features["distance"]["rate"] > 0.9
    assert features["distance"]["noise"] < 0.1
    assert features["share"]["noise"] == 0
    assert "rate" in set(project.read("transfer/shortlist")["feature"])
    summary = " ".join((project.results / "summary.txt").read_text().split())
    assert "With the local labels, the other networks add nothing" in summary
    assert "Not tested, with fewer than 30 rows: rare." in summary
    assert "For 4 of 4 attacks, labelled and tested rows may be of the same hosts" in summary
    assert "plant <b>" not in (project.results / "report.html").read_text()
    assert not project.planned()


@pytest.mark.workflow
def test_a_network_has_no_say_in_the_shortlist_that_is_tested_on_it(project):
    log = next((project.results / "logs/transfer_shortlist_without").glob("campus*")).read_text()
    recipe = next(word for word in log.split() if word.endswith("recipe.json"))
    inputs = pd.read_json(project.folder / recipe, typ="series")["inputs"]
    assert [len(own) for own in inputs.values()] == [1, 1]
    assert "campus" not in str(inputs)


@pytest.mark.workflow
def test_an_adapted_detector_holds_its_rate_on_a_third_network(local):
    said = run(
        [FEATPOP, "adapt", "detector.npz", "--normal", "normal.csv", "--output", "new"], local
    )
    assert "1,000 normal rows kept out of training" in said
    assert "needs 297" in said
    rates = flagged(local / "new", local / "later.csv")
    assert 0.002 < rates["ok"] < 0.02
    assert rates[["flood", "upload"]].min() > 0.9
    assert "S900" in load(local / "new").preparation.only(["flag"]).features[0].categories


@pytest.mark.workflow
def test_labelled_rows_teach_an_attack_that_looks_nearly_normal(local):
    def quiet(rows, seed):
        own = flows(900, seed, {"ok": rows}).assign(kind="quiet")
        return own.assign(noise=own["noise"] / 100, bytes=900 * 250)

    # The file's normal rows are no attacks.
    pd.concat([quiet(5, 3), flows(900, 4, {"ok": 500})]).to_csv(local / "few.csv", index=False)
    pd.concat([quiet(200, 5), flows(900, 6, {"ok": 2000})]).to_csv(local / "test.csv", index=False)
    recalls = []
    for attacks in (None, local / "few.csv"):
        adapt(local / "detector.npz", local / "normal.csv", local / "new", attacks)
        recalls.append(flagged(local / "new", local / "test.csv")["quiet"])
    assert recalls[0] < 0.2
    assert recalls[1] > 0.9


@pytest.mark.workflow
def test_an_empty_column_counts_as_none(local):
    few = flows(900, 3, {"flood": 5})
    for name, own in (("empty", few.assign(noise=np.nan)), ("none", few.drop(columns="noise"))):
        own.to_csv(local / "few.csv", index=False)
        adapt(local / "detector.npz", local / "normal.csv", local / name, local / "few.csv")
        assert load(local / name).preparation.names == ["bytes", "flag", "rate"]


@pytest.mark.workflow
def test_hidden_attacks_lead_the_suspicious_rows(local, capsys):
    rows = flows(900, 7, {"ok": 3000, "upload": 3, "flood": 3})
    rows.drop(columns="kind").to_csv(local / "normal.csv", index=False)
    adapt(local / "detector.npz", local / "normal.csv", local / "new")
    shown = capsys.readouterr().out.partition("rows alike\n")[2].splitlines()
    assert {int(line.split()[0]) for line in shown[:10]} >= set(
        rows.index[rows["kind"] != "ok"] + 1
    )


@pytest.mark.workflow
def test_adapt_refuses_what_it_cannot_vouch_for_and_loses_nothing(local):
    model, normal, new = local / "detector.npz", local / "normal.csv", local / "new"
    with pytest.raises(InputError, match=r"3,000 normal rows .* 0.01% false alarms need 29,997"):
        adapt(model, normal, new, false_alarms=0.0001)
    for output in (model, normal, local / "detector.attacks.npz"):
        with pytest.raises(InputError, match="would replace"):
            adapt(model, normal, output)
    flows(900, 1, {"ok": 50}).to_csv(local / "none.csv", index=False)
    with pytest.raises(InputError, match="no attack row"):
        adapt(model, normal, new, local / "none.csv")
    with pytest.raises(InputError, match="are also normal rows"):
        adapt(model, normal, new, normal)
    pd.read_csv(normal).iloc[[0] * 400].to_csv(local / "same.csv", index=False)
    with pytest.raises(InputError, match="1 distinct normal row"):
        adapt(model, local / "same.csv", new)
    assert not new.exists()
    assert len(load_known(model).values) == 2 * 205

    shutil.copy(ROOT / "tests/format_1/popularity.npz", model)
    with pytest.raises(InputError, match="another detector"):
        adapt(model, normal, new)
    (local / "detector.attacks.npz").unlink()
    with pytest.raises(InputError, match=r"Run the study .* again"):
        adapt(model, normal, new)


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_trees_split_original_values_as_they_split_the_grid(unit):
    rng = np.random.default_rng(0)
    normal, attacks = (
        unit * rng.lognormal(mean, 2, (rows, 4)) for mean, rows in ((0, 2000), (9, 30))
    )
    grower = Grower(Grid.of(np.vstack([normal, attacks]), np.zeros(4, bool)), normal, rng)
    forest = Forest.of(list(grower.labelled_trees(attacks, 20)))
    assert (forest(attacks) == 1).all()
    assert (forest(normal) == 0).all()
    assert forest.compiled(np.arange(4), np.zeros(4))


@pytest.mark.parametrize(("hosts", "timed"), [(20, True), (1, True), (20, False)])
def test_labelled_rows_are_earlier_and_of_other_groups(hosts, timed):
    rng, rows = np.random.default_rng(0), np.arange(400)
    groups = rng.integers(1, hosts + 1, 400).astype(np.uint64)
    learns, tests, kind = halves(rows, groups, rows * (1.0 if timed else np.nan), 10, rng)
    assert kind == ("time" if hosts == 1 else "both" if timed else "groups")
    assert min(len(learns), len(tests)) >= 10
    assert (learns.max() + 20 < tests.min()) == timed
    assert set(groups[learns]).isdisjoint(groups[tests]) == (hosts > 1)


def test_formats_share_only_what_converts_exactly(tmp_path):
    (tmp_path / "n.csv").write_text(
        "FLOW_DURATION_MILLISECONDS,IN_BYTES,OUT_PKTS,TCP_FLAGS,Attack\n1,2,3,4,Benign\n5,6,7,8,dos\n"
    )
    (tmp_path / "z.csv").write_text(
        "duration,orig_bytes,orig_ip_bytes,TCP_FLAGS,label\n1.5,10,50,1,Benign\n2,20,60,2,dos\n"
    )
    stores = [
        store_of(tmp_path / "n", [tmp_path / "n.csv"], format="netflow"),
        store_of(tmp_path / "z", [tmp_path / "z.csv"], format="zeek", label="label"),
    ]
    found = matches(stores, [load_format("netflow"), load_format("zeek")])
    rows = stores[1].take(np.arange(2))
    assert {own.feature.name: own.values(1, stores[1], rows).tolist() for own in found} == {
        "FLOW_DURATION_MILLISECONDS": [1500, 2000],
        "IN_BYTES": [50, 60],
    }


def test_init_offers_networks_only_for_files_that_differ(tmp_path, capsys):
    for name, level in (("a", 1), ("b", 1), ("c", 30)):
        own = flows(level, ord(name)).drop(columns=[f"only_{level}", "flag"])
        own.to_csv(tmp_path / f"{name}.csv", index=False)
    a, b, c = (str(tmp_path / f"{name}.csv") for name in "abc")
    assert "--networks" not in config_text([a, b], label="kind")
    assert "--networks" in config_text([a, c], label="kind")
    config = loaded(tmp_path, networks_text([a, c], label="kind"))
    assert config.studies == ["transfer"]
    assert config.networks["c"].files == [c]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("networks: {a: {files: a}}", "two or more"),
        ("studies: [transfer]\ndata: {files: a}", "runs alone"),
        ("studies: [popularity]\nnetworks: {a: {files: a}, b: {files: b}}", "runs alone"),
        ("networks: {a: {files: a, test_files: t}, b: {files: b}}", "networks.a: .*test_files"),
        ("seed: 1", "give `data`, or `networks`"),
    ],
)
def test_a_wrong_config_names_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, f"name: x\n{text}\n")


@pytest.mark.workflow
def test_a_popularity_detector_adapts_to_another_real_network(shared, tmp_path):
    data = {"format": "netflow", "files": str(shared / "netflow/ton_iot.csv.gz")}
    settings = {"rankers": ["chi2"], "classifiers": ["decision_tree"], "draws": 2}
    config = {"name": "ton", "data": data, "datasets": {"dos": ["dos", "ddos", "xss", "password"]}}
    config |= {"evaluation": {"folds": 2, "repeats": 1, "max_rows": 300}}
    project = Project(tmp_path, config | {"popularity": settings | {"protocols": ["paper"]}})
    project.run("results/ton/popularity/rule_text.parquet")
    rows = pd.read_csv(shared / "netflow/unsw_nb15.csv.gz").sample(20_000, random_state=0)
    rows[:4000].to_csv(tmp_path / "normal.csv", index=False)
    rows[4000:].rename(columns={"Label": "kind"}).to_csv(tmp_path / "test.csv", index=False)
    adapt(project.results / "popularity/detector.npz", tmp_path / "normal.csv", tmp_path / "new")
    rates = flagged(tmp_path / "new", tmp_path / "test.csv")
    assert rates[0] < 0.02
    assert rates[1] > 0.5
