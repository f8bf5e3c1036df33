"""Measure `featpop adapt` and `featpop detect` on networks that the study never saw.

    python benchmarks/transfer.py netflow config/transfer.yaml [SEEDS]
    python benchmarks/transfer.py cic 2018.csv 2017.csv

`netflow` leaves each of the config's NetFlow networks out in turn. It calls the functions behind
the two commands with five seeds, and prints a table of the results. `cic` runs the study on the web
attacks, with the rows that carry a payload apart, and writes to the working directory.
"""

import io
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from glob import glob
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import yaml
from sklearn.ensemble import ExtraTreesClassifier

from featpop.commands.adapt import adapt
from featpop.commands.detect import detect
from featpop.config import load
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.stage import ingest
from featpop.data.store.assemble import assemble
from featpop.data.store.store import Store
from featpop.detection import file_format
from featpop.evaluation.thresholds import FALSE_ALARMS
from featpop.studies.transfer.gather import train_detector
from featpop.studies.transfer.networks import draw_networks

MAX_NORMAL_ROWS = 8000
"""The most normal rows of the left-out network. Half go to `adapt`, and half are tested."""
MAX_TESTED_ROWS = 2000
"""The most rows of each attack that are tested."""
N_LABELS = 5
"""The number of labelled rows of each attack that `adapt` gets, if it gets any."""
FEWEST_ROWS = 30
"""An attack with fewer rows is left out."""
HIDDEN_SHARE = 0.01
"""The share of the normal file that is replaced by attacks in one of the settings."""
LABEL_COLUMNS = ["Attack", "Label"]


def run_featpop(*arguments: object) -> str:
    """Run the command `featpop`, and return its standard output."""
    command = [Path(sys.executable).with_name("featpop"), *arguments]
    process = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True)
    return process.stdout


def run_study(name: str, networks: dict[str, Any], **settings: Any) -> Path:
    """Run the study `transfer` on these networks, and return the folder of its results."""
    config = {"name": name, "networks": networks, "transfer": settings}
    Path(f"{name}.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    run_featpop("run", f"{name}.yaml", "--cores", os.cpu_count())
    return Path("results", name)


def measure_netflow(arguments: list[str]) -> None:
    """Leave each network of a config out in turn, adapt to it, and print the rates in percent."""
    config = load([Path(arguments[0])], {})
    n_seeds = int(arguments[1]) if len(arguments) > 1 else 5
    files = {name: Path(min(glob(network.files[0]))) for name, network in config.networks.items()}
    rows = []
    with TemporaryDirectory() as temporary_folder:
        folder = Path(temporary_folder)
        for name, detector in _study_detectors(config, files, folder).items():
            flows = pd.read_csv(files[name])
            for seed in range(n_seeds):
                for setting, is_flagged in _verdicts_by_setting(detector, flows, seed, folder):
                    shares = 100 * is_flagged.groupby("Attack").mean()
                    recall = shares.drop("Benign").mean()
                    rows.append((setting, name, seed, recall, shares["Benign"]))
    rates = pd.DataFrame(rows, columns=["setting", "network", "seed", "recall", "false alarms"])
    for rate in ("recall", "false alarms"):
        table = rates.pivot_table(rate, "setting", "network", sort=False)
        by_seed = rates.pivot_table(rate, "setting", "seed", sort=False)
        table["mean"] = by_seed.mean(axis=1)
        table["lowest seed"] = by_seed.min(axis=1)
        table["highest seed"] = by_seed.max(axis=1)
        print(rate, table.round(1).to_string(), sep="\n", end="\n\n")


def _study_detectors(config: Any, files: dict[str, Path], folder: Path) -> dict[str, Path]:
    """For each network, save the detector that the study `transfer` trains on all the others."""
    stores = {}
    network_configs = {}
    for i, (name, network) in enumerate(config.networks.items()):
        read_settings = ReadSettings(**network.read_settings())
        ingested, store = folder / f"{i}.parquet", folder / f"store-{i}"
        ingest(files[name], ingested, read_settings)
        assemble([ingested], [], store, read_settings, keep_constant=True)
        stores[name] = Store(store)
        network_configs[name] = {"read_settings": network.read_settings(), "datasets": {}}

    detectors = {}
    for i, left_out in enumerate(stores):
        others = {name: network_configs[name] for name in stores if name != left_out}
        drawn = draw_networks([stores[name] for name in others], others, config.transfer, seed=0)
        read_settings = ReadSettings(**next(iter(others.values()))["read_settings"])
        saved = train_detector(drawn["networks"], read_settings, config.transfer, seed=0)
        results = folder / f"without-{i}"
        (results / "transfer").mkdir(parents=True)
        for path, content in saved["files"].items():
            (results / path).write_bytes(content)
        detectors[left_out] = results / "transfer/detector.npz"
    return detectors


def _verdicts_by_setting(
    detector: Path, flows: pd.DataFrame, seed: int, folder: Path
) -> Iterator[tuple[str, pd.Series]]:
    """Yield each setting's name, and which test rows it flags, with their attacks as the index."""
    flows = flows.sample(frac=1, random_state=seed)
    flows = flows[flows.groupby("Attack")["Attack"].transform("size") >= FEWEST_ROWS]
    all_normal = flows[flows["Attack"] == "Benign"].head(MAX_NORMAL_ROWS)
    normal, tested_normal = all_normal[: len(all_normal) // 2], all_normal[len(all_normal) // 2 :]
    attacks = flows[flows["Attack"] != "Benign"]
    position = attacks.groupby("Attack").cumcount()
    labelled = attacks[position < N_LABELS]
    n_untested = 2 * N_LABELS
    untested = attacks[position < n_untested]
    hidden = untested.sample(
        min(round(HIDDEN_SHARE * len(normal)), len(untested)), random_state=seed
    )
    tested_attacks = attacks[position.between(n_untested, n_untested + MAX_TESTED_ROWS - 1)]
    tested = pd.concat([tested_normal, tested_attacks])

    normal_file = _write_unlabelled(normal, folder / "normal.csv")
    dirty_file = _write_unlabelled(pd.concat([hidden, normal[len(hidden) :]]), folder / "dirty.csv")
    attacks_file = _write_unlabelled(labelled, folder / "attacks.csv")
    test_file = _write_unlabelled(tested, folder / "test.csv")
    adapted = folder / "adapted.npz"

    adapt_inputs = {
        "normal rows": (normal_file, None),
        "1% hidden attacks": (dirty_file, None),
        f"{N_LABELS} labels": (normal_file, attacks_file),
    }
    for setting, (normal_input, attacks_input) in adapt_inputs.items():
        with redirect_stdout(io.StringIO()):
            adapt(detector, normal_input, adapted, attacks_input, seed=seed)
        yield setting, pd.Series(_detected(adapted, test_file), tested["Attack"])
    # `detect` refuses the study's own detector, so a copy without that mark is tested.
    unadapted = replace(file_format.load(detector), needs_adapting=False)
    adapted.write_bytes(file_format.to_bytes(unadapted))
    yield "nothing", pd.Series(_detected(adapted, test_file), tested["Attack"])
    is_flagged = _detected(detector, test_file, normal_file)
    yield "new threshold only", pd.Series(is_flagged, tested["Attack"])
    is_flagged = _flagged_by_extra_trees(detector, normal, tested, seed)
    yield "plain extra trees", pd.Series(is_flagged, tested["Attack"])


def _detected(detector: Path, test_file: Path, normal_file: Path | None = None) -> np.ndarray:
    """Return which rows of a file `featpop detect` flags."""
    verdicts = io.StringIO()
    with redirect_stderr(io.StringIO()):
        detect(detector, test_file, verdicts, normal_file)
    verdicts.seek(0)
    return np.asarray(pd.read_csv(verdicts, usecols=["verdict"])["verdict"] == "attack")


def _flagged_by_extra_trees(
    detector: Path, normal: pd.DataFrame, tested: pd.DataFrame, seed: int
) -> np.ndarray:
    """Return which test rows scikit-learn's extra trees flag, given the rows that `adapt` gets.

    Their threshold is taken from the normal test rows, which no real detector could do.
    """
    known = file_format.load_known(detector)

    def values_of(flows: pd.DataFrame) -> np.ndarray:
        return flows[known.preparation.names].clip(upper=np.finfo(np.float32).max).to_numpy()

    values = np.nan_to_num(np.vstack([values_of(normal), known.values]))
    is_attack = np.arange(len(values)) >= len(normal)
    model = ExtraTreesClassifier(random_state=seed).fit(values, is_attack)
    scores = model.predict_proba(np.nan_to_num(values_of(tested)))[:, 1]
    return scores > np.quantile(scores[tested["Attack"] == "Benign"], 1 - FALSE_ALARMS)


def _write_unlabelled(flows: pd.DataFrame, file: Path) -> Path:
    """Write flows without their labels, and return the file."""
    flows.drop(columns=LABEL_COLUMNS).to_csv(file, index=False)
    return file


def measure_cic(files: list[str]) -> None:
    """Run the study on the web attacks of 2018 and 2017, and print its summary and its rates."""
    networks = {}
    for year, file in zip(("2018", "2017"), files, strict=True):
        _web_attacks_by_payload(file).to_csv(f"{year}.csv", index=False)
        networks[year] = {"format": f"cic-ids{year}", "files": [f"{year}.csv"]}
    results = run_study("cic-web", networks, labels=[N_LABELS])
    print((results / "summary.txt").read_text())
    print(pd.read_parquet(results / "transfer/attacks.parquet"))
    rates = pd.read_parquet(results / "transfer/evaluation.parquet").pivot_table(
        values=["recall", "false_alarms"],
        index=["labels", "setting", "features"],
        columns=["network", "attack"],
    )
    print((100 * rates).round(1).to_string())


def _web_attacks_by_payload(file: str) -> pd.DataFrame:
    """Return a CIC file's normal flows, and its web attacks labelled as `payload` or `empty`."""
    flows = pd.read_csv(file, encoding_errors="replace", skipinitialspace=True, dtype=str)
    # The two years name the column of the client's payload bytes differently.
    (bytes_column,) = flows.columns.intersection(["TotLen Fwd Pkts", "Total Length of Fwd Packets"])
    has_payload = pd.to_numeric(flows[bytes_column], errors="coerce") > 0
    new_labels = pd.Series(np.where(has_payload, "payload", "empty"))
    is_web_attack = flows["Label"].str.contains("Web|XSS|SQL")
    flows = flows.assign(Label=flows["Label"].mask(is_web_attack, new_labels))
    return flows[is_web_attack | (flows["Label"].str.lower() == "benign")]


if __name__ == "__main__":
    benchmark, *input_files = sys.argv[1:]
    {"netflow": measure_netflow, "cic": measure_cic}[benchmark](input_files)
