"""What `featpop init` guesses about published files, and about a user's own tables."""

import numpy as np
import pandas as pd
import pytest
from helpers import FEATPOP, Project, run, store_of, write_flows
from sklearn.datasets import load_digits

from featpop.commands.init import config_text
from featpop.config import load
from featpop.errors import InputError


def init_config(folder, *files, **options):
    """Run `featpop init` on the files, and return the loaded config and its text."""
    text = config_text([str(file) for file in files], **options)
    (folder / "my.yaml").write_text(text)
    return load([folder / "my.yaml"]), text


def save_csv(folder, frame):
    """Write the table to `a.csv` in the folder, and return the path."""
    frame.to_csv(folder / "a.csv", index=False)
    return folder / "a.csv"


@pytest.fixture
def users_table():
    """A table of no known format, with identifiers, two label columns and awkward labels."""
    rng = np.random.default_rng(0)
    kinds = np.repeat(["Normal", "no", "a: #b", "rare"], [200, 50, 50, 3])
    return pd.DataFrame(
        {
            "n": range(303),
            "userId": rng.integers(0, 9, 303),
            "peer": [f"192.0.2.{n}" for n in rng.integers(0, 9, 303)],
            "token": [f"t{n}" for n in rng.permutation(303)],
            "ip_len": rng.integers(40, 1500, 303) + 500 * (kinds != "Normal"),
            "proto": rng.choice(["tcp", "udp"], 303),
            "dst_port": rng.choice([80, 443], 303),
            "attack_cat": kinds,
            "label": (kinds != "Normal").astype(int),
        }
    )


def test_a_users_own_table(tmp_path, users_table):
    """The finer label column is chosen, identifiers are dropped, and a rare attack is left out."""
    config, text = init_config(tmp_path, save_csv(tmp_path, users_table))
    data = config.data
    assert (data.format, data.label, data.normal, data.port) == (
        "table",
        "attack_cat",
        ["Normal"],
        "dst_port",
    )
    assert set(data.drop) == {"n", "userId", "peer", "token", "label", "dst_port"}
    assert config.datasets == {"a: #b": ["a: #b"], "no": ["no"]}
    assert "  # rare: [rare]  # 3 rows, 3 distinct" in text


def test_an_error_says_which_option_to_pass(tmp_path, users_table):
    """The user is asked for the label column first, and then for the normal class."""
    file = save_csv(tmp_path, users_table[["ip_len", "proto"]])
    with pytest.raises(InputError, match="Pass --label with one of 'proto'"):
        config_text([str(file)])
    with pytest.raises(InputError, match="Pass --normal with one of"):
        config_text([str(file)], label="proto")
    assert list(init_config(tmp_path, file, label="proto", normal=["TCP"])[0].datasets) == ["udp"]


def test_no_normal_class(tmp_path):
    """Each of the ten digits becomes a dataset that is set against the rest."""
    config, _ = init_config(tmp_path, save_csv(tmp_path, load_digits(as_frame=True).frame))
    assert (config.data.normal, config.data.drop, list(config.datasets)) == (
        [],
        [],
        list("0123456789"),
    )


def test_a_column_added_to_a_published_file(tmp_path):
    """The format is still recognised, and an added text column and label flag are dropped."""
    flows = pd.read_csv(write_flows(tmp_path)[0], dtype=str).query("Label != 'Label'")
    config, _ = init_config(
        tmp_path, save_csv(tmp_path, flows.assign(note="seen", bad=1 * (flows["Label"] == "Bot")))
    )
    assert (config.data.format, set(config.data.drop)) == ("cic-ids2018", {"note", "bad"})


@pytest.mark.parametrize(
    ("pattern", "format", "datasets"),
    [
        ("ids2018/sample.csv", "cic-ids2018", 4),
        ("ids2017/web_attacks.csv", "cic-ids2017", 3),
        ("ids2017/all_days_sample.csv", "cic-ids2017", 8),
        ("ids2017_improved/*.csv", "cic-ids2017", 4),
        ("nsl-kdd/*.txt.gz", "nsl-kdd", 4),
        ("nsl-kdd/*.arff.gz", "nsl-kdd", 1),
    ],
)
def test_published_files(shared, tmp_path, pattern, format, datasets):
    """Each gets its format and datasets, and no identifier becomes a feature."""
    config, _ = init_config(tmp_path, shared / pattern)
    assert (config.data.format, len(config.datasets)) == (format, datasets)
    assert bool(config.data.test_files) == pattern.endswith("txt.gz")
    features = store_of(tmp_path, sorted(shared.glob(pattern)), format=format).features
    forbidden_endings = {"id", "ip", "port", "timestamp", "difficulty", "attempted", "protocol"}
    suspects = [
        name
        for name in features
        if name.lower().split("_")[-1] in forbidden_endings or "attempt" in name.lower()
    ]
    assert suspects == (["su_attempted"] if format == "nsl-kdd" else [])


@pytest.mark.workflow
def test_init_then_run_on_2000_columns_in_awkward_paths(tmp_path):
    """The config runs as it is written, although the paths have quotes, braces and spaces."""
    rng = np.random.default_rng(0)
    files = [tmp_path / folder / "it's {a} $b+.csv" for folder in ("one day", 'the "next"')]
    for file in files:
        frame = (
            pd.DataFrame(rng.integers(0, 9, (150, 2000))).add_prefix("c").assign(y=[*"abc"] * 50)
        )
        frame["c1999"] += 6 * frame["y"].factorize()[0]
        frame["text"] = rng.choice(["x", "y", ""], 150)
        file.parent.mkdir()
        frame.to_csv(file, index=False)
    (tmp_path / "my.yaml").write_text(run([FEATPOP, "init", *files, files[0]], tmp_path))
    quick = [
        "evaluation={folds: 2, repeats: 1}",
        "popularity={rankers: [chi2], classifiers: [catboost], draws: 2}",
    ]
    assert "c1999" in run([FEATPOP, "run", "my.yaml", "--config", "name=tiny", *quick], tmp_path)
    assert Project(tmp_path).read("data/datasets").values.tolist() == [
        [label, 100, 200] for label in "abc"
    ]


def test_files_are_held_out_by_a_whole_word(tmp_path, users_table):
    """`flowTest_2.csv` is a test file, but `latest.csv` is not."""
    for name in ("train.csv", "latest.csv", "flowTest_2.csv"):
        users_table.to_csv(tmp_path / name, index=False)
    assert init_config(tmp_path, tmp_path / "*.csv")[0].data.test_files == [
        str(tmp_path / "flowTest_2.csv")
    ]
