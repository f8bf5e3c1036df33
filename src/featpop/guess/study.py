"""Guess what a config must say about some files: the label, the columns to drop, the datasets."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from featpop.data.ingest.labelling import match_report, with_incidents
from featpop.data.ingest.layout import ReadSettings, positions
from featpop.data.ingest.losses import check_incidents, loss_warnings
from featpop.errors import InputError, quoted_list
from featpop.guess.columns import (
    group_columns,
    non_features,
    port_column,
    single_column_accuracies,
    time_column,
)
from featpop.guess.incidents import with_incident_columns
from featpop.guess.networks import files_of_different_networks
from featpop.guess.survey import SAMPLE_ROWS, Survey, distinct_row_hashes, survey
from featpop.io.formats import Format
from featpop.io.labels.guessing import Labelling, labelling, normal_of
from featpop.io.labels.incidents import LABEL, Incidents, Matches
from featpop.io.labels.windows import NORMAL
from featpop.io.names import label_key
from featpop.io.source import Dialect, Source
from featpop.selection.rankers.giveaway import GIVEAWAY_ACCURACY

MAX_DATASETS = 100
"""More attacks than this suggest that the wrong column was taken as the label."""


class Attack(NamedTuple):
    """One attack in the files, which is proposed as a dataset."""

    labels: list[str]
    rows: int
    """The number of kept rows with these labels."""
    objection: str
    """Why it cannot be a dataset, as a phrase that follows its number of rows. Empty if it can."""


@dataclass(frozen=True)
class Guess:
    """All that was guessed about some files."""

    sources: list[Source]
    read_settings: ReadSettings
    rows: Counter[str]
    """The number of kept rows of each label."""
    drop: dict[str, str]
    """The columns to drop, each with the reason."""
    giveaways: dict[str, float]
    """The give-away features, which are not dropped, each with the accuracy that it has alone."""
    datasets: dict[str, Attack]
    warnings: list[str]


def guess_study(
    paths: Sequence[Path],
    file_format: Format,
    dialect: Dialect,
    label: str | None,
    normal: Sequence[str] | None,
    fewest_rows: int,
    incidents: Incidents | None = None,
    time: Sequence[str] | None = None,
) -> Guess:
    """Survey the files, and guess their read settings and datasets.

    `label`, `normal` and `time` are what the user has specified, and each is guessed if it is None.
    If `incidents` are passed, they label the rows. An attack needs `fewest_rows` distinct rows to
    become a dataset.
    """
    read_settings = ReadSettings(format=file_format, **dict(dialect))
    sources = [read_settings.open(path) for path in paths]
    read_settings.time = list(time) if time else None
    matches = Matches()
    if incidents:
        read_settings = with_incident_columns(sources[0], read_settings)
        sources = [with_incidents(source, read_settings, incidents, matches) for source in sources]
        labels = Labelling(LABEL)
        normal = list(dict.fromkeys([NORMAL, *(normal or ())]))
    else:
        labels = _guess_labelling(sources, file_format, label)
    read_settings = read_settings.model_copy(
        update={"label": labels.label, "background_where": labels.background_where}
    )
    if labels.normal_where and (normal is None or any(normal)):
        normal_label = next(filter(None, normal or ()), labels.normal[0])
        read_settings = read_settings.model_copy(
            update={"normal": [normal_label], "normal_where": labels.normal_where}
        )

    # A column that someone added to a published file need not be a number.
    has_only_known_columns = file_format.numeric and all(
        file_format.knows(name) for source in sources for name in filter(None, source.header)
    )
    survey_format = (
        file_format if has_only_known_columns else file_format.model_copy(update={"numeric": False})
    )
    surveyed = survey(sources, read_settings.model_copy(update={"format": survey_format}))
    incident_warnings = check_incidents([match_report(incidents, matches)]) if incidents else []
    normal = _normal_labels(surveyed, file_format, normal)
    drop = _columns_to_drop(surveyed, file_format, labels, normal)
    port = None if file_format.port else port_column(sources[0].header)
    if port and port != labels.label:
        drop[port] = "the destination port, which tells the service and not the attack"
    features = [name for name in surveyed.sample if name not in drop]
    if not features:
        raise InputError(
            f"No feature is left: {quoted_list(drop)} are identifiers or give the label."
        )
    read_settings = read_settings.model_copy(
        update={"normal": normal, "port": port, "drop": list(drop)}
    )
    dropped_by_kind = {
        kind: [name for name in sources[0].header if drop.get(name, "").startswith(kind)]
        for kind in ("an address", "a time")
    }
    if not (file_format.addresses or read_settings.groups) and dropped_by_kind["an address"]:
        read_settings.groups = group_columns(dropped_by_kind["an address"])
    if not (file_format.time or read_settings.time) and (
        start := time_column(surveyed.sample[dropped_by_kind["a time"]])
    ):
        read_settings.time = [start]
    warnings = [f"{name}: {reason}." for name, reason in drop.items() if "damaged" in reason]
    if file_format.numeric and not has_only_known_columns:
        surveyed = survey(sources, read_settings)
    if pair := files_of_different_networks(
        {file: sample.reindex(columns=features) for file, sample in surveyed.samples.items()},
        normal,
    ):
        warnings.append(
            f"The normal rows of {' and '.join(pair)} differ like those of two networks, and this"
            " config pools them. To test on each network in turn, add --networks."
        )
    accuracy = single_column_accuracies(surveyed.sample[features], normal)
    return Guess(
        sources,
        read_settings,
        surveyed.rows,
        drop,
        accuracy[accuracy >= GIVEAWAY_ACCURACY].to_dict(),
        _propose_datasets(surveyed, sources, read_settings, features, fewest_rows),
        warnings + loss_warnings(surveyed.files) + incident_warnings,
    )


def _guess_labelling(
    sources: Sequence[Source], file_format: Format, label: str | None
) -> Labelling:
    """Find the label column, from the user's `label`, the format or the files' content."""
    column_positions = positions(sources[0], file_format)
    if file_format.container == "flows" and not label and "label" not in column_positions:
        raise InputError(
            f"{sources[0].path} has no labels. Pass --incidents with a CSV file of start, end and"
            " label."
        )
    label_names = [file_format.rename(label)] if label else file_format.label
    # A format that gives no normal class only says where the label usually is.
    if (
        file_format.normal
        and label_names[:1] == file_format.label[:1] != []
        and label_names[0] in column_positions
    ):
        return Labelling(label_names[0])
    if guessed := labelling(sources, label, file_format.features):
        return guessed
    raise InputError(
        f"{sources[0].path}: cannot tell the label column. Pass --label with one of "
        f"{quoted_list(filter(None, reversed(sources[0].header)), 12)}. If it has no labels, pass"
        " --incidents with a CSV file of start, end and label."
    )


def _normal_labels(
    surveyed: Survey, file_format: Format, user_labels: Sequence[str] | None
) -> list[str]:
    """Return the normal labels in the files' spelling: the user's, the format's, or else a guess.

    An empty list means that each class is set against the rest.
    """
    labels = quoted_list(surveyed.rows)
    loss_text = "".join(f" {loss}" for loss in loss_warnings(surveyed.files))
    if len(surveyed.rows) < 2:
        raise InputError(
            f"Every row has the label {labels}; add files with other labels.{loss_text}"
        )
    spellings = {label_key(label): label for label in surveyed.rows}
    if user_labels is not None:
        if absent := [
            label for label in user_labels if label and label_key(label) not in spellings
        ]:
            raise InputError(
                f"--normal: no row has the label {absent[0]!r}. The labels are {labels}."
            )
        return [spellings[label_key(label)] for label in user_labels if label]
    format_labels = [
        spellings[key] for key in map(label_key, file_format.normal) if key in spellings
    ]
    if normal := format_labels or normal_of(surveyed.rows):
        return normal
    if file_format.normal:
        raise InputError(
            f"The normal rows are missing: no row is {file_format.normal[0]}, and the labels are"
            f" {labels}. Add a file with normal rows, or pass --normal (--normal '' sets each class"
            f" against the rest).{loss_text}"
        )
    if len(surveyed.rows) == 2:
        raise InputError(
            f"Cannot tell the normal class. Pass --normal with one of {labels}.{loss_text}"
        )
    return []


def _columns_to_drop(
    surveyed: Survey, file_format: Format, labels: Labelling, normal: list[str]
) -> dict[str, str]:
    """Return the reason to drop each column that must not be a feature, by the column's name.

    A feature that the format lists is trusted, unless its numbers look damaged.
    """
    unknown_columns = surveyed.sample[
        [name for name in surveyed.sample if name not in file_format.features]
    ]
    reasons = dict.fromkeys(
        unknown_columns.select_dtypes(exclude="number") if file_format.numeric else (),
        "not a number",
    )
    reasons |= dict(non_features(unknown_columns, normal))
    reasons |= {name: "another label" for name in labels.others if name in unknown_columns}
    for census in surveyed.files.values():
        for name, summary in census.summaries.items():
            if summary.damaged_number:
                reasons[name] = (
                    f"its numbers look damaged, as by a spreadsheet: {summary.damaged_number}"
                )
    return reasons


def _propose_datasets(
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
        if read_settings.normal and label_key(name).endswith(
            f" {file_format.normal_suffix or chr(0)}"
        ):
            objection = "; they count as normal"
        datasets[name] = Attack(
            labels, sum(surveyed.rows[label] for label in present_labels), objection
        )

    usable = [name for name, attack in datasets.items() if not attack.objection]
    if len(usable) > MAX_DATASETS:
        raise InputError(
            f"{len(usable)} classes are too many for a dataset each. Is --label right?"
        )
    if not usable:
        cause = "Is --label right?"
        if any(attack.rows >= fewest_rows for attack in datasets.values()):
            names = quoted_list(features, 6)
            cause = f"The features have too few distinct values: they are only {names}."
        raise InputError(
            f"No attack label has the {fewest_rows} distinct rows that cross-validation needs."
            f" {cause}"
        )
    return datasets
