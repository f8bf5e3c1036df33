"""Propose the attacks of a study from the labels in the files."""

from collections.abc import Sequence
from typing import NamedTuple

from featpop.data.ingest.layout import ReadSettings
from featpop.errors import InputError, quoted_list
from featpop.guess.survey import SAMPLE_ROWS, Survey, distinct_row_hashes
from featpop.io.labels.incidents import LABEL
from featpop.io.names import label_key
from featpop.io.source import Source

MAX_DATASETS = 100
"""More attacks than this suggest that the wrong column was taken as the label."""
COUNTS_AS_NORMAL = "; they count as normal"
"""The objection to a label that the format counts as normal, such as that of a failed attempt."""


class Attack(NamedTuple):
    """One attack in the files, which is proposed as a dataset."""

    labels: list[str]
    rows: int
    """The number of kept rows with these labels."""
    distinct_rows: int
    """The number of distinct rows among them. It is exact only if they are too few."""
    objection: str
    """Why it cannot be a dataset, as a phrase that follows its number of rows. Empty if it can."""


def propose_datasets(
    surveyed: Survey,
    sources: Sequence[Source],
    read_settings: ReadSettings,
    features: list[str],
    fewest_rows: int,
) -> dict[str, Attack]:
    """Group the attack labels into datasets, and return each by its name, whether usable or not.

    Raise an `InputError` if none is usable, or if more than `MAX_DATASETS` are.
    """
    file_format = read_settings.format
    sample = surveyed.sample[features]
    attacks = {
        label_key(label): label
        for label in sorted(surveyed.rows)
        if label not in read_settings.normal
    }
    labels_by_dataset: dict[str, list[str]] = {}
    if file_format.optional_labels and read_settings.label != LABEL:
        # The format's datasets are taken whole, with the labels that only test files have.
        labels_by_dataset = {
            name: labels
            for name, labels in file_format.datasets.items()
            if set(map(label_key, labels)) & {*attacks}
        }
    assigned_keys = {label_key(label) for labels in labels_by_dataset.values() for label in labels}
    for key, label in attacks.items():
        if key not in assigned_keys:  # A plural such as Backdoors joins its singular.
            singular = attacks.get(key.removesuffix("s") if len(key) > 5 else key, label)
            labels_by_dataset.setdefault(singular, []).append(label)

    datasets, hashes = {}, None
    for name, labels in labels_by_dataset.items():
        present_labels = [attacks[key] for key in map(label_key, labels) if key in attacks]
        n_distinct = len(sample[sample.index.isin(present_labels)].drop_duplicates())
        if (
            n_distinct < fewest_rows
            and max(surveyed.rows[label] for label in present_labels) > SAMPLE_ROWS
        ):
            hashes = hashes or distinct_row_hashes(sources, read_settings, fewest_rows)
            n_distinct = len(set().union(*(hashes[label_key(label)] for label in present_labels)))
        objection = ""
        if n_distinct < fewest_rows:
            objection = f", {n_distinct} distinct; cross-validation needs {fewest_rows}"
        suffix = file_format.normal_suffix
        if read_settings.normal and suffix and label_key(name).endswith(f" {suffix}"):
            objection = COUNTS_AS_NORMAL
        datasets[name] = Attack(
            labels, sum(surveyed.rows[label] for label in present_labels), n_distinct, objection
        )

    _check_usable(datasets, features, fewest_rows)
    return datasets


def _check_usable(datasets: dict[str, Attack], features: list[str], fewest_rows: int) -> None:
    """Raise an `InputError` if no attack is usable, or if more than `MAX_DATASETS` are."""
    n_usable = sum(not attack.objection for attack in datasets.values())
    if n_usable > MAX_DATASETS:
        raise InputError(f"{n_usable} classes are too many for a dataset each. Is --label right?")
    if n_usable:
        return
    cause = "Is --label right?"
    name = max(datasets, key=lambda name: datasets[name].rows, default=None)
    if name and datasets[name].rows >= fewest_rows:
        n_distinct = datasets[name].distinct_rows
        copies = "all identical" if n_distinct == 1 else f"identical copies of {n_distinct} rows"
        cause = (
            f"The {datasets[name].rows:,} rows of {name!r} are {copies}, so a test would only see"
            " copies of the training rows. The features have too few distinct values for this"
            f" attack: they are {quoted_list(features, 6)}. Add other traffic or other features."
        )
    raise InputError(
        f"No attack label has the {fewest_rows} distinct rows that cross-validation needs. {cause}"
    )
