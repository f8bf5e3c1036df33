"""Guess what a config must say about some files: the label, the columns to drop, the datasets."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from featpop.data.ingest.labelling import match_report, with_incidents
from featpop.data.ingest.layout import ColumnLayout, ReadSettings, positions
from featpop.data.ingest.losses import check_incidents, loss_warnings
from featpop.errors import InputError, quoted_list
from featpop.guess.attacks import Attack, propose_datasets
from featpop.guess.columns import (
    ColumnRoles,
    complete_context,
    guessed_roles,
    stated_roles,
    with_role,
)
from featpop.guess.examination import examine, giveaway_accuracies
from featpop.guess.networks import files_of_different_networks
from featpop.guess.roles import ColumnRole, Role, doubt_warning
from featpop.guess.survey import Survey, first_rows, survey
from featpop.io.formats import Format
from featpop.io.labels.guessing import Labelling, labelling, normal_of
from featpop.io.labels.incidents import LABEL, Incidents, Matches
from featpop.io.labels.windows import NORMAL
from featpop.io.names import label_key
from featpop.io.source import Dialect, Source


@dataclass(frozen=True)
class Guess:
    """All that was guessed about some files."""

    sources: list[Source]
    read_settings: ReadSettings
    rows: Counter[str]
    """The number of kept rows of each label."""
    roles: ColumnRoles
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
    read_settings = ReadSettings(
        format=file_format, time=list(time) if time else None, **dict(dialect)
    )
    sources = [read_settings.open(path) for path in paths]
    matches = Matches()
    if incidents:
        read_settings = _with_incident_columns(sources[0], read_settings)
        sources = [with_incidents(source, read_settings, incidents, matches) for source in sources]
        labels = Labelling(LABEL)
        normal = list(dict.fromkeys([NORMAL, *(normal or ())]))
    else:
        labels = _guess_labelling(sources, file_format, label, normal)
    read_settings = _with_labelling(read_settings, labels, normal)

    surveyed = survey(sources, read_settings)
    incident_warnings = check_incidents([match_report(incidents, matches)]) if incidents else []
    read_settings.normal = _normal_labels(surveyed, file_format, labels.label, normal)
    layout = ColumnLayout.of(sources[0], read_settings)
    guessed = examine(surveyed, file_format, read_settings.normal)
    for name in labels.others:
        if name in guessed:
            guessed[name] = ColumnRole(Role.OTHER_LABEL, "it tells the same classes as the label")
    roles = stated_roles(layout, read_settings) | guessed
    features = with_role(roles, Role.FEATURE)
    read_settings = complete_context(read_settings, layout, surveyed.sample, guessed)
    read_settings.drop = [name for name in guessed if name not in features]
    if not features:
        raise InputError(
            f"No feature is left: {quoted_list(read_settings.drop)} are identifiers or give the"
            " label."
        )
    if file_format.numeric and read_settings.drop:
        surveyed = survey(sources, read_settings)  # Without those columns, other rows are kept.
    features = [name for name in features if name in surveyed.sample]

    warnings = [*_column_warnings(guessed), *_network_warnings(surveyed, features, read_settings)]
    return Guess(
        sources,
        read_settings,
        surveyed.rows,
        roles,
        giveaway_accuracies(surveyed.sample[features], read_settings.normal),
        propose_datasets(surveyed, sources, read_settings, features, fewest_rows),
        warnings + loss_warnings(surveyed.files) + incident_warnings,
    )


def _with_incident_columns(source: Source, read_settings: ReadSettings) -> ReadSettings:
    """Guess the times, addresses and port on which incidents are matched, from the first rows."""
    layout = ColumnLayout.of(source, read_settings)
    if layout.time and layout.groups and layout.port:
        return read_settings
    sample, rows = first_rows(source, {name: layout.at[name] for name in layout.features})
    return complete_context(read_settings, layout, sample, guessed_roles(sample, rows))


def _with_labelling(
    read_settings: ReadSettings, labels: Labelling, normal: Sequence[str] | None
) -> ReadSettings:
    """Return the read settings with the label column, and the rules for normal and background."""
    keys: dict[str, object] = {"label": labels.label, "background_where": labels.background_where}
    if labels.normal_where and (normal is None or any(normal)):
        normal_label = next(filter(None, normal or ()), labels.normal[0])
        keys |= {"normal": [normal_label], "normal_where": labels.normal_where}
    return read_settings.model_copy(update=keys)


def _column_warnings(roles: ColumnRoles) -> list[str]:
    """Return a warning for each feature that is in doubt, and for each unusable column."""
    warnings = []
    for name, column in roles.items():
        if column.in_doubt:
            warnings.append(doubt_warning(name, column.reason))
        elif column.role == Role.UNUSED:
            warnings.append(f"{name}: {column.reason}. It is left out.")
    return warnings


def _network_warnings(
    surveyed: Survey, features: list[str], read_settings: ReadSettings
) -> list[str]:
    """Return a warning if two of the files seem to come from different networks."""
    samples = {file: sample.reindex(columns=features) for file, sample in surveyed.samples.items()}
    if pair := files_of_different_networks(samples, read_settings.normal):
        return [
            f"The normal rows of {' and '.join(pair)} differ like those of two networks, and this"
            " config pools them. To test on each network in turn, add --networks."
        ]
    return []


def _guess_labelling(
    sources: Sequence[Source], file_format: Format, label: str | None, normal: Sequence[str] | None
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
        finer = None if label else _added_finer_label(sources, file_format, label_names[0], normal)
        return finer or Labelling(label_names[0])
    if guessed := labelling(sources, label, file_format.features, normal or ()):
        return guessed
    raise InputError(
        f"{sources[0].path}: cannot tell the label column. Pass --label with one of "
        f"{quoted_list(filter(None, reversed(sources[0].header)), 12)}. If it has no labels, pass"
        " --incidents with a CSV file of start, end and label."
    )


def _added_finer_label(
    sources: Sequence[Source], file_format: Format, usual_label: str, normal: Sequence[str] | None
) -> Labelling | None:
    """Return the labelling by a column of kinds of attack that was added to a known format."""
    known = [name for name in sources[0].header if file_format.knows(name)]
    if len(known) == len(list(filter(None, sources[0].header))):
        return None
    no_labels = [name for name in known if file_format.rename(name) != usual_label]
    with suppress(InputError):  # If the added columns disagree, the format's label holds.
        guessed = labelling(sources, None, no_labels, normal or ())
        if guessed and guessed.label not in known and set(guessed.others) & set(known):
            return guessed
    return None


def _normal_labels(
    surveyed: Survey, file_format: Format, column: str, user_labels: Sequence[str] | None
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
    if normal := format_labels or normal_of(surveyed.rows, column):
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
