"""The study across networks, and `featpop adapt`, on made-up networks and on real ones."""

import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import ROOT, Project, detected, follow, loaded, store_of

from featpop.commands.adapt import adapt
from featpop.commands.init import config_text, networks_text
from featpop.data.splitting.holdout import halves
from featpop.detection.adaptation.subspaces import Grid, Grower
from featpop.detection.file_format import load, load_known
from featpop.errors import InputError
from featpop.io.formats import load_format
from featpop.studies.transfer.matching import match_features
from featpop.trees.forest import Forest

SIZES = {"ok": 1500, "flood": 120, "upload": 80, "rare": 5}


def flows(level, seed, sizes=SIZES):
    """Return the flows of a made-up network, with `sizes` rows of each label.

    Attacks stand out in `rate` on every network. `level` scales `rate` and `bytes` in all rows, so
    that no fixed limit carries over from one network to another.
    """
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
def guide(tmp_path_factory):
    """Follow docs/transfer.md, and return its folder and what each of its `sh` blocks printed.

    The study runs on two made-up networks, and its detector is adapted to a third. `init` names a
    network after its only file, so the second network gets a name that needs escaping.
    """
    folder = tmp_path_factory.mktemp("transfer")
    (folder / "plant").mkdir()
    tables = {
        "campus.csv": flows(1, seed=1),
        "plant/=plant <b>.csv": flows(30, seed=30),
        "quiet-day.csv": flows(900, 1, {"ok": 3000}).drop(columns="kind"),
        "attacks.csv": flows(900, 3, {"flood": 5, "upload": 5}),
        "new.csv": flows(900, 2, SIZES | {"ok": 4000}),
    }
    for name, table in tables.items():
        table.to_csv(folder / name, index=False)
    return folder, follow(ROOT / "docs/transfer.md", folder)


@pytest.fixture(scope="module")
def project(guide):
    """Return the guide's run, with the config that its command line amounts to."""
    folder, _ = guide
    settings = {"rankers": ["chi2"], "top_n": 1, "labels": [5], "repeats": 1, "shortlist_size": 2}
    config = yaml.safe_load((folder / "sites.yaml").read_text())
    assert list(config["networks"]) == ["campus", "=plant <b>"]
    return Project(folder, config | {"name": "sites", "transfer": settings})


@pytest.fixture
def local(project, tmp_path):
    """Return a folder with the study's detector and the normal rows of a third network."""
    for name in ("detector.npz", "detector.attacks.npz"):
        shutil.copy(project.results / "transfer" / name, tmp_path)
    flows(900, 1, {"ok": 3000}).drop(columns="kind").to_csv(tmp_path / "normal.csv", index=False)
    return tmp_path


def flagged_shares(model, file):
    """Return the share of the rows of each `kind` that `featpop detect` flags."""
    verdicts, _ = detected(model, file)
    return (verdicts["verdict"] == "attack").groupby(pd.read_csv(file)["kind"]).mean()


@pytest.mark.workflow
def test_local_normal_rows_mend_what_a_frozen_detector_gets_wrong(project):
    """The networks lie at different levels, so only an adapted detector holds its rate."""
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
    """Check the results against what `flows` plants: `rate` matters, and `noise` does not."""
    features = project.read("transfer/features").groupby("feature").min()
    assert list(features.index) == ["bytes", "flag", "noise", "rate"]
    assert features["distance"]["rate"] > 0.9
    assert features["distance"]["noise"] < 0.1
    assert features["share"]["noise"] == 0
    assert "rate" in set(project.read("transfer/shortlist")["feature"])
    summary = " ".join((project.results / "summary.txt").read_text().split())
    assert "of each attack, the other networks' attacks bring no consistent gain" in summary
    assert "fewer than 30 rows were left out: rare (" in summary
    assert "different hosts: failed. For 4 of 4 attacks" in summary
    assert "plant <b>" not in (project.results / "report.html").read_text()
    assert not project.planned()


@pytest.mark.workflow
def test_a_network_has_no_say_in_the_shortlist_that_is_tested_on_it(project):
    """The recipe of the job that leaves `campus` out must name none of that network's files."""
    log = next((project.results / "logs/transfer_shortlist_without").glob("campus*")).read_text()
    recipe = next(word for word in log.split() if word.endswith("recipe.json"))
    inputs = pd.read_json(project.folder / recipe, typ="series")["inputs"]
    assert [len(paths) for paths in inputs.values()] == [1, 1]
    assert "campus" not in str(inputs)


@pytest.mark.workflow
def test_the_guide_adapts_a_detector_that_holds_its_rate_on_a_third_network(guide):
    """The third network has a new level and a new category. Labelled rows may be added."""
    folder, (_, _, without_labels, _, with_labels) = guide
    assert "3,000 normal rows, each scored by trees that never saw it" in without_labels
    assert "needs 99" in without_labels
    assert "10 rows of attacks.csv" in with_labels
    kinds = pd.read_csv(folder / "new.csv")["kind"]
    for file in ("verdicts.csv", "labelled-verdicts.csv"):
        rates = (pd.read_csv(folder / file)["verdict"] == "attack").groupby(kinds).mean()
        assert 0.002 < rates["ok"] < 0.02
        assert rates[["flood", "upload"]].min() > 0.9
    assert "S900" in load(folder / "mine.npz").preparation.only(["flag"]).features[0].categories


@pytest.mark.workflow
def test_labelled_rows_teach_an_attack_that_looks_nearly_normal(local):
    """Normal rows alone cannot reveal this attack, but five labelled rows can."""

    def quiet(n_rows, seed):
        """Return an attack whose values all lie in the middle of the normal ones."""
        rows = flows(900, seed, {"ok": n_rows}).assign(kind="quiet")
        return rows.assign(noise=rows["noise"] / 100, bytes=900 * 250)

    # The file of attacks also holds normal rows, which `adapt` must not learn as attacks.
    pd.concat([quiet(5, 3), flows(900, 4, {"ok": 500})]).to_csv(local / "few.csv", index=False)
    pd.concat([quiet(200, 5), flows(900, 6, {"ok": 2000})]).to_csv(local / "test.csv", index=False)
    recalls = []
    for attacks in (None, local / "few.csv"):
        adapt(local / "detector.npz", local / "normal.csv", local / "new", attacks)
        recalls.append(flagged_shares(local / "new", local / "test.csv")["quiet"])
    assert recalls[0] < 0.2
    assert recalls[1] > 0.9


@pytest.mark.workflow
def test_an_empty_column_counts_as_an_absent_one(local):
    """Either way, the adapted detector must do without the feature."""
    few = flows(900, 3, {"flood": 5})
    for name, rows in (("empty", few.assign(noise=np.nan)), ("none", few.drop(columns="noise"))):
        rows.to_csv(local / "few.csv", index=False)
        adapt(local / "detector.npz", local / "normal.csv", local / name, local / "few.csv")
        assert load(local / name).preparation.names == ["bytes", "flag", "rate"]


@pytest.mark.workflow
def test_hidden_attacks_lead_the_suspicious_rows(local, capsys):
    """All six attack rows in the normal file must be among the first ten that `adapt` shows."""
    rows = flows(900, 7, {"ok": 3000, "upload": 3, "flood": 3})
    rows.drop(columns="kind").to_csv(local / "normal.csv", index=False)
    adapt(local / "detector.npz", local / "normal.csv", local / "new")
    shown = capsys.readouterr().out.partition("rows alike\n")[2].splitlines()
    most_suspicious = {int(line.split()[0]) for line in shown[:10]}
    hidden_attacks = set(rows.index[rows["kind"] != "ok"] + 1)  # `adapt` counts rows from 1.
    assert most_suspicious >= hidden_attacks


@pytest.mark.workflow
def test_adapt_refuses_what_it_cannot_vouch_for_and_loses_nothing(local):
    """Each bad input must give an error that names its cause, and no file may be replaced."""
    model = local / "detector.npz"
    normal = local / "normal.csv"
    new = local / "new"
    with pytest.raises(InputError, match=r"3,000 normal rows .* 0.01% false alarms need 9,999"):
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
    assert len(load_known(model).values) == 2 * (SIZES["flood"] + SIZES["upload"] + SIZES["rare"])

    shutil.copy(ROOT / "tests/format_1/popularity.npz", model)
    with pytest.raises(InputError, match="another detector"):
        adapt(model, normal, new)
    (local / "detector.attacks.npz").unlink()
    with pytest.raises(InputError, match=r"Run the study .* again"):
        adapt(model, normal, new)


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_trees_split_original_values_as_they_split_the_grid(unit):
    """Trees that were grown on the grid must separate the original values, in any unit."""
    rng = np.random.default_rng(0)
    normal = unit * rng.lognormal(0, 2, (2000, 4))
    attacks = unit * rng.lognormal(9, 2, (30, 4))
    grid = Grid.of(np.vstack([normal, attacks]), np.zeros(4, bool))
    grower = Grower(grid, normal, rng)
    forest = Forest.of(grower.labelled_trees(grid.to_positions(attacks), np.ones(2000, bool), 20))
    assert (forest(attacks) == 1).all()
    assert (forest(normal) == 0).all()
    assert forest.compiled(np.arange(4), np.zeros(4))


@pytest.mark.parametrize(
    ("hosts", "timed", "expected_kind"),
    [(20, True, "both"), (1, True, "time"), (20, False, "groups")],
)
def test_labelled_rows_are_earlier_and_of_other_groups(hosts, timed, expected_kind):
    """The split must use both the hosts and the times, as far as the rows have them."""
    rng = np.random.default_rng(0)
    rows = np.arange(400)
    groups = rng.integers(1, hosts + 1, 400).astype(np.uint64)
    times = rows.astype(float) if timed else np.full(400, np.nan)
    training_rows, test_rows, kind = halves(rows, groups, times, 10, rng)
    assert kind == expected_kind
    assert min(len(training_rows), len(test_rows)) >= 10
    assert (training_rows.max() + 20 < test_rows.min()) == timed
    assert set(groups[training_rows]).isdisjoint(groups[test_rows]) == (hosts > 1)


def test_formats_share_only_what_converts_exactly(tmp_path):
    """Zeek's seconds and IP bytes match NetFlow's columns. A mere namesake does not."""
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
    shared_features = match_features(stores, [load_format("netflow"), load_format("zeek")])
    rows = stores[1].take(np.arange(2))
    zeek_values = {
        shared.feature.name: shared.values(1, stores[1], rows).tolist()
        for shared in shared_features
    }
    assert zeek_values == {"FLOW_DURATION_MILLISECONDS": [1500, 2000], "IN_BYTES": [50, 60]}


def test_init_offers_networks_only_for_files_that_differ(tmp_path, capsys):
    """`init` must hint at `--networks` for files of different levels, and only for those."""
    for name, level in (("a", 1), ("b", 1), ("c", 30)):
        rows = flows(level, ord(name)).drop(columns=[f"only_{level}", "flag"])
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    first, similar, different = (str(tmp_path / f"{name}.csv") for name in "abc")
    assert "--networks" not in config_text([first, similar], label="kind")
    assert "--networks" in config_text([first, different], label="kind")
    config = loaded(tmp_path, networks_text([first, different], label="kind"))
    assert config.studies == ["transfer"]
    assert config.networks["c"].files == [different]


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
    """Train on ToN-IoT, and adapt to UNSW-NB15 with the normal rows of a labelled file."""
    config = {
        "name": "ton",
        "data": {"format": "netflow", "files": str(shared / "netflow/ton_iot.csv.gz")},
        "datasets": {"dos": ["dos", "ddos", "xss", "password"]},
        "evaluation": {"folds": 2, "repeats": 1, "max_rows": 300},
        "popularity": {
            "rankers": ["chi2"],
            "classifiers": ["decision_tree"],
            "draws": 2,
            "protocols": ["paper"],
        },
    }
    project = Project(tmp_path, config)
    project.run("results/ton/popularity/rule_text.parquet")
    rows = pd.read_csv(shared / "netflow/unsw_nb15.csv.gz").sample(20_000, random_state=0)
    rows[:4000].to_csv(tmp_path / "normal.csv", index=False)
    rows[4000:].rename(columns={"Label": "kind"}).to_csv(tmp_path / "test.csv", index=False)
    adapt(project.results / "popularity/detector.npz", tmp_path / "normal.csv", tmp_path / "new")
    rates = flagged_shares(tmp_path / "new", tmp_path / "test.csv")
    false_alarms, recall = rates[0], rates[1]
    assert false_alarms < 0.02
    assert recall > 0.5


@pytest.mark.workflow
def test_the_study_marks_its_detector_as_unadapted(project):
    assert load(project.results / "transfer/detector.npz").needs_adapting
