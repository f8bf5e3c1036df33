"""`featpop adapt`: a detector for the user's own network."""

import math
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.arrays import FeatureValues
from featpop.data.ingest.layout import ReadSettings, positions
from featpop.data.ingest.preparation import Preparation
from featpop.data.splitting.duplicates import duplicate_hashes
from featpop.detection.adaptation import known_attacks
from featpop.detection.adaptation.training import Traffic, adapted, rows_needed, suspicion
from featpop.detection.detector import FALSE_ALARMS
from featpop.detection.file_format import load, load_known, to_bytes
from featpop.detection.input_rows import InputBatch, read_rows
from featpop.errors import InputError
from featpop.io.names import find_column
from featpop.io.source import Dialect
from featpop.phrases import count, names
from featpop.seeds import seeded_generator

NORMAL_ROWS, LABELLED_ROWS = 300_000, 8000
"""At most this many normal rows are drawn at random, and this many rows of each attack label."""
FEWEST_DISTINCT = 10
STEADY = 10
"""With this many times the rows needed, the rate seen is mostly within half of the rate asked."""
SHOWN = 15


def adapt(
    model: Path,
    normal: Path,
    output: Path,
    attacks: Path | None = None,
    false_alarms: float | None = None,
    filtered: bool = False,
    dialect: Dialect | None = None,
    seed: int = 0,
) -> None:
    """Write the new detector, and print what it rests on."""
    rate, rng, saved = false_alarms or FALSE_ALARMS, seeded_generator(seed, "adapt"), load(model)
    known, files = load_known(model), [normal, *filter(None, [attacks])]
    if output.resolve() in {
        path.resolve() for path in (model, known_attacks.beside(model), *files)
    }:
        raise InputError(f"--output would replace {output}, which is an input. Choose another.")
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"--output takes a file in a folder that exists, which {output} is not.")
    read_settings = saved.read_settings.model_copy(update=dict(dialect or Dialect()))
    preparation = _within(files, read_settings, known.preparation)
    elsewhere = known.values[:, np.isin(known.preparation.names, preparation.names)]

    rows = read_rows(normal, read_settings, preparation, filtered=filtered, only="normal")
    preparation, local, skipped = _gathered(
        rows, preparation, max(NORMAL_ROWS, rows_needed(rate)), rng
    )
    if len(local["row"]) < rows_needed(rate):
        raise InputError(
            f"{normal} has {count(len(local['row']), 'normal row')} that can be used, and"
            f" {100 * rate:.3g}% false alarms need {rows_needed(rate):,}."
            + f" Its other {skipped:,} cannot be scored, or have a label other than"
            f" {names(read_settings.normal)}." * bool(skipped)
        )
    labelled = elsewhere[:0]
    if attacks:
        rows = read_rows(attacks, read_settings, preparation, filtered=filtered, only="attack")
        preparation, found, _ = _gathered(rows, preparation, LABELLED_ROWS, rng)
        if not len(labelled := found["values"]):
            raise InputError(f"{attacks} has no attack row that can be used.")

    # An empty column is as good as none. Filled in, it would tell the two files apart.
    filled_in = [~np.isnan(own).all(axis=0) for own in (local["values"], labelled) if len(own)]
    if not (used := np.all(filled_in, axis=0)).any():
        raise InputError(f"No feature has a value in each of {names(files)}.")
    preparation = preparation.only(np.array(preparation.names)[used].tolist())
    elsewhere, labelled = elsewhere[:, used], labelled[:, used]
    _refuse_unteachable(local["values"][:, used], labelled, normal, attacks)

    traffic = Traffic(local["values"][:, used], local["groups"], local["times"])
    detector = adapted(read_settings, preparation, traffic, elsewhere, labelled, rate, rng)
    with TemporaryDirectory(dir=output.parent) as folder:  # a full disk must not cost an older one
        (whole := Path(folder, "detector")).write_bytes(to_bytes(detector))
        whole.replace(output)

    print(
        f"{output} is made from {count(len(traffic.values), 'normal row')} of {normal}"
        + f" ({skipped:,} more are labelled as attacks or cannot be scored)" * bool(skipped)
        + f" and {count(len(elsewhere), 'attack row')} of the study, in"
        f" {count(len(preparation.names), 'feature')}."
    )
    if lacking := [name for name in known.preparation.names if name not in preparation.names]:
        print(f"It does without {names(lacking)}, for which a file has no values.")
    if attacks:
        caught = np.count_nonzero(detector(labelled) > detector.threshold.value)
        print(f"It learned from {count(len(labelled), 'row')} of {attacks}, and flags {caught:,}.")
    print(
        f"The threshold is {detector.threshold.value:.3g}, {detector.threshold.basis}. That rate"
        f" needs {rows_needed(rate):,} normal rows. It and the recall are steady from about"
        f" {STEADY * math.ceil(rows_needed(rate) / 100) * 100:,}."
    )
    scores = suspicion(traffic.values, elsewhere, preparation.text, rng)
    print(
        f"Attacks among the normal rows blind the detector. These rows of {normal} are the most"
        " suspicious; remove any that is an attack, and adapt again.\n"
        + _most_suspicious(local["row"], scores).to_string(index=False, float_format="%.3f")
    )


def _refuse_unteachable(
    values: FeatureValues, labelled: FeatureValues, normal: Path, attacks: Path | None
) -> None:
    hashes = duplicate_hashes(values)
    if (distinct := len(np.unique(hashes))) < FEWEST_DISTINCT:
        raise InputError(
            f"{normal} has {count(distinct, 'distinct normal row')}, so nearly all other traffic"
            " would raise an alarm."
        )
    if 2 * (same := np.isin(duplicate_hashes(labelled), hashes).sum()) > len(labelled):
        raise InputError(
            f"{same:,} of the {count(len(labelled), 'row')} of {attacks} are also normal rows of"
            f" {normal}. Label the attacks in that file or take them out, or leave out --attacks."
        )


def _within(
    files: Iterable[Path], read_settings: ReadSettings, preparation: Preparation
) -> Preparation:
    """The features that all files have. If most are missing, all stay, for the reader to refuse."""
    columns = [positions(read_settings.open(file), read_settings.format) for file in files]
    present = [
        name
        for name in preparation.names
        if all(find_column(read_settings.format.rename(name), at) for at in columns)
    ]
    return preparation.only(present) if 2 * len(present) > len(preparation.names) else preparation


def _gathered(
    batches: Iterable[InputBatch], preparation: Preparation, most: int, rng: np.random.Generator
) -> tuple[Preparation, dict[str, NDArray[Any]], int]:
    """The preparation with the file's categories, its usable rows, and the number of the others."""
    kept: dict[str, NDArray[Any]] = {"row": np.empty(0, int), "values": np.empty(0)}
    done, usable = 0, 0
    for rows in batches:
        columns = {name: rows.columns[name].filter(rows.usable) for name in preparation.names}
        preparation = Preparation([f.extended([columns[f.name]]) for f in preparation.features])
        about = {"groups": rows.groups, "times": rows.times, "label": rows.attack_labels}
        new = {key: own[rows.usable] for key, own in about.items()}
        new["row"] = done + 1 + np.flatnonzero(rows.usable)
        new["values"] = preparation.transform(columns).astype(np.float32)
        new["ticket"] = rng.random(len(new["row"]))
        joined = {
            key: np.concatenate([kept[key], own]) if done else own for key, own in new.items()
        }
        done, usable, kept = done + len(rows.usable), usable + len(new["row"]), joined
        if len(kept["row"]) > most:
            lowest = pd.Series(kept["ticket"]).groupby(kept["label"]).rank().to_numpy() <= most
            kept = {key: own[lowest] for key, own in kept.items()}
    return preparation, kept, done - usable


def _most_suspicious(rows: NDArray[np.intp], scores: NDArray[np.float64]) -> pd.DataFrame:
    """Rows that the trees cannot tell apart share a line."""
    alike = pd.DataFrame({"row": rows, "suspicion": scores}).groupby("suspicion")["row"]
    table = alike.agg(row="min", alike="size").sort_index(ascending=False).reset_index()
    return table[["row", "suspicion", "alike"]].head(SHOWN).rename(columns={"alike": "rows alike"})
