"""Measure `featpop adapt` and `featpop detect` on networks that the study never saw.

    python benchmarks/transfer.py netflow A.csv B.csv C.csv
    python benchmarks/transfer.py cic 2018.csv 2017.csv

`netflow` leaves each NetFlow set out of the study, and goes through the two commands with five
seeds. It also hides 1% of attacks in the normal file, and counts them among the rows that `adapt`
shows. `cic` runs the study on the web attacks, with the rows that carry a payload apart. Both write
to the working directory.
"""

import io
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

LOCAL_NORMAL_ROWS = 4000
"""The number of the left-out network's normal rows that `adapt` gets."""
N_LABELS = 5
"""The number of labelled rows of each attack that `adapt` gets, if it gets any."""
FEWEST_ROWS = 30
"""An attack with fewer rows is left out."""
SEEDS = range(5)
LABEL_COLUMNS = ["Attack", "Label"]
NOT_FEATURES = [*LABEL_COLUMNS, "L4_SRC_PORT", "L4_DST_PORT", "DNS_QUERY_ID"]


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


def measure_netflow(files: list[str]) -> None:
    """Leave each file out of the study in turn, adapt the detector to it, and print the rates."""
    rows = []
    for i, left_out in enumerate(files):
        networks = {
            file: {"format": "netflow", "files": [file]} for file in files if file != left_out
        }
        # The saved detector depends on none of these settings.
        results = run_study(
            f"without-{i}", networks, rankers=["chi2"], repeats=1, labels=[N_LABELS]
        )
        flows = pd.read_csv(left_out)
        for seed in SEEDS:
            for rates in adapt_and_detect(results / "transfer/detector.npz", flows, seed):
                rows.append({"network": Path(left_out).name, "seed": seed} | rates)
    table = pd.DataFrame(rows).set_index(["labels", "network", "seed"])
    for keys in (["labels", "network"], ["labels", "seed"], ["labels"]):
        print((100 * table.groupby(keys).mean()).round(1).to_string(), end="\n\n")


def adapt_and_detect(detector: Path, flows: pd.DataFrame, seed: int) -> list[dict[str, float]]:
    """Adapt a detector to some of a network's flows, and test it on others.

    Return the rates without labels, and then those with labels. `recall_new` leaves out the test
    rows that are copies of a labelled row.
    """
    flows = flows.sample(frac=1, random_state=seed)
    flows = flows[flows.groupby("Attack")["Attack"].transform("size") >= FEWEST_ROWS]
    position_in_class = flows.groupby("Attack").cumcount()
    is_normal = flows["Attack"] == "Benign"
    is_local_normal = is_normal & (position_in_class < LOCAL_NORMAL_ROWS)
    is_labelled = ~is_normal & (position_in_class < N_LABELS)
    is_tested = ~is_local_normal & ~is_labelled & (position_in_class < LOCAL_NORMAL_ROWS + 16_000)
    _write_unlabelled(flows[is_local_normal], "normal.csv")
    _write_unlabelled(flows[is_labelled], "attacks.csv")
    _write_unlabelled(flows[is_tested], "test.csv")

    attacks_to_hide = flows[~is_normal & (position_in_class < 2 * N_LABELS)]
    hidden_share = _hidden_share_of_shown(detector, flows[is_local_normal], attacks_to_hide, seed)

    hashes = pd.util.hash_pandas_object(flows.drop(columns=NOT_FEATURES), index=False)
    is_new = ~hashes[is_tested].isin(hashes[is_labelled]).to_numpy()
    results = []
    for n_labels, attack_options in ((0, []), (N_LABELS, ["--attacks", "attacks.csv"])):
        _adapt(detector, "normal.csv", seed, *attack_options)
        verdicts = pd.read_csv(io.StringIO(run_featpop("detect", "new.npz", "test.csv")))["verdict"]
        is_flagged = pd.Series(np.asarray(verdicts == "attack"), index=flows["Attack"][is_tested])
        flagged_shares = is_flagged.groupby("Attack").mean()
        flagged_shares_of_new = is_flagged[is_new].groupby("Attack").mean()
        results.append(
            {
                "labels": n_labels,
                "false_alarms": flagged_shares["Benign"],
                "recall": flagged_shares.drop("Benign").mean(),
                "recall_new": flagged_shares_of_new.drop("Benign").mean(),
                "attacks_among_the_shown": hidden_share,
            }
        )
    return results


def _hidden_share_of_shown(
    detector: Path, normal: pd.DataFrame, attacks: pd.DataFrame, seed: int
) -> float:
    """Replace 1% of the normal rows by attacks, and return their share of what `adapt` shows."""
    hidden = attacks.sample(LOCAL_NORMAL_ROWS // 100, random_state=seed)
    _write_unlabelled(pd.concat([hidden, normal[len(hidden) :]]), "dirty.csv")
    output = _adapt(detector, "dirty.csv", seed)
    # The output ends with a table of suspicious rows, each of which starts with its number from 1.
    suspicious_lines = output.partition("rows alike\n")[2].splitlines()
    row_numbers = np.array([int(line.split()[0]) for line in suspicious_lines])
    return float(np.mean(row_numbers <= len(hidden)))


def _adapt(detector: Path, normal_file: str, seed: int, *options: str) -> str:
    """Run `featpop adapt`, which writes new.npz, and return its standard output."""
    return run_featpop(
        "adapt", detector, "--normal", normal_file, *options, "--seed", seed, "--output", "new.npz"
    )


def _write_unlabelled(flows: pd.DataFrame, file: str) -> None:
    flows.drop(columns=LABEL_COLUMNS).to_csv(file, index=False)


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
