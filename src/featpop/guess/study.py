"""All that a config needs to say about some files: the label, the columns to drop, the datasets."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from featpop.data.ingest.labelling import record, with_incidents
from featpop.data.ingest.layout import ReadSettings, positions
from featpop.data.ingest.losses import losses, unmatched
from featpop.errors import InputError, quoted_list
from featpop.guess.columns import accuracies, groups_of, non_features, port_of, time_of
from featpop.guess.incidents import for_incidents
from featpop.guess.networks import unlike
from featpop.guess.survey import SAMPLE_ROWS, Survey, distinct_rows, survey
from featpop.io.formats import Format
from featpop.io.labels.guessing import Labelling, labelling, normal_of
from featpop.io.labels.incidents import LABEL, Incidents, Matches
from featpop.io.labels.windows import NORMAL
from featpop.io.names import label_key
from featpop.io.source import Dialect, Source
from featpop.selection.rankers.giveaway import GIVEAWAY_ACCURACY

MOST_DATASETS = 100


class Attack(NamedTuple):
    labels: list[str]
    rows: int
    objection: str
    """Why it makes no dataset, if it does not."""


@dataclass(frozen=True)
class Guess:
    sources: list[Source]
    read_settings: ReadSettings
    rows: Counter[str]
    drop: dict[str, str]
    """With the reason for each."""
    giveaways: dict[str, float]
    """Features that stay although each nearly gives the label, with that accuracy."""
    datasets: dict[str, Attack]
    warnings: list[str]


def guess_study(
    paths: Sequence[Path],
    form: Format,
    dialect: Dialect,
    label: str | None,
    normal: Sequence[str] | None,
    fewest_rows: int,
    incidents: Incidents | None = None,
    time: Sequence[str] | None = None,
) -> Guess:
    """`label`, `normal` and `time` are the user's. A dataset needs `fewest_rows` distinct rows."""
    read_settings = ReadSettings(format=form, **dict(dialect))
    sources = [read_settings.open(path) for path in paths]
    read_settings.time = list(time) if time else None
    matches = Matches()
    if incidents:
        read_settings = for_incidents(sources[0], read_settings)
        sources = [with_incidents(source, read_settings, incidents, matches) for source in sources]
        labels = Labelling(LABEL)
        normal = list(dict.fromkeys([NORMAL, *(normal or ())]))
    else:
        labels = _labelling(sources, form, label)
    read_settings = read_settings.model_copy(
        update={"label": labels.label, "background_where": labels.background_where}
    )
    if labels.normal_where and (normal is None or any(normal)):
        first = next(filter(None, normal or ()), labels.normal[0])
        read_settings = read_settings.model_copy(
            update={"normal": [first], "normal_where": labels.normal_where}
        )

    # A column that someone added to a published file need not be a number.
    is_plain = form.numeric and all(form.knows(n) for s in sources for n in filter(None, s.header))
    lenient = form if is_plain else form.model_copy(update={"numeric": False})
    found = survey(sources, read_settings.model_copy(update={"format": lenient}))
    missed = unmatched([record(incidents, matches)]) if incidents else []
    normal = _normal(found, form, normal)
    drop = _drop(found, form, labels, normal)
    port = None if form.port else port_of(sources[0].header)
    if port and port != labels.label:
        drop[port] = "the destination port, which tells the service and not the attack"
    features = [name for name in found.sample if name not in drop]
    if not features:
        raise InputError(
            f"No feature is left: {quoted_list(drop)} are identifiers or give the label."
        )
    read_settings = read_settings.model_copy(
        update={"normal": normal, "port": port, "drop": list(drop)}
    )
    found_as = {
        what: [name for name in sources[0].header if drop.get(name, "").startswith(what)]
        for what in ("an address", "a time")
    }
    if not (form.addresses or read_settings.groups) and found_as["an address"]:
        read_settings.groups = groups_of(found_as["an address"])
    if not (form.time or read_settings.time) and (
        start := time_of(found.sample[found_as["a time"]])
    ):
        read_settings.time = [start]
    warnings = [f"{name}: {why}." for name, why in drop.items() if "damaged" in why]
    if form.numeric and not is_plain:
        found = survey(sources, read_settings)
    if pair := unlike(
        {file: own.reindex(columns=features) for file, own in found.samples.items()}, normal
    ):
        warnings.append(
            f"The normal rows of {' and '.join(pair)} differ like those of two networks, and this"
            " config pools them. To test on each network in turn, add --networks."
        )
    accuracy = accuracies(found.sample[features], normal)
    return Guess(
        sources,
        read_settings,
        found.rows,
        drop,
        accuracy[accuracy >= GIVEAWAY_ACCURACY].to_dict(),
        _datasets(found, sources, read_settings, features, fewest_rows),
        warnings + losses(found.files) + missed,
    )


def _labelling(sources: Sequence[Source], form: Format, label: str | None) -> Labelling:
    at = positions(sources[0], form)
    if form.container == "flows" and not label and "label" not in at:
        raise InputError(
            f"{sources[0].path} has no labels. Pass --incidents with a CSV file of start, end and"
            " label."
        )
    wanted = [form.rename(label)] if label else form.label
    # A format that gives no normal class only says where the label usually is.
    if form.normal and wanted[:1] == form.label[:1] != [] and wanted[0] in at:
        return Labelling(wanted[0])
    if found := labelling(sources, label, form.features):
        return found
    raise InputError(
        f"{sources[0].path}: cannot tell the label column. Pass --label with one of "
        f"{quoted_list(filter(None, reversed(sources[0].header)), 12)}. If it has no labels, pass"
        " --incidents with a CSV file of start, end and label."
    )


def _normal(found: Survey, form: Format, given: Sequence[str] | None) -> list[str]:
    labels, lost = quoted_list(found.rows), "".join(f" {loss}" for loss in losses(found.files))
    if len(found.rows) < 2:
        raise InputError(f"Every row has the label {labels}; add files with other labels.{lost}")
    spellings = {label_key(label): label for label in found.rows}
    if given is not None:
        if absent := [label for label in given if label and label_key(label) not in spellings]:
            raise InputError(
                f"--normal: no row has the label {absent[0]!r}. The labels are {labels}."
            )
        return [spellings[label_key(label)] for label in given if label]
    own = [spellings[key] for key in map(label_key, form.normal) if key in spellings]
    if normal := own or normal_of(found.rows):
        return normal
    if form.normal:
        raise InputError(
            f"The normal rows are missing: no row is {form.normal[0]}, and the labels are {labels}."
            " Add a file with normal rows, or pass --normal (--normal '' sets each class against"
            f" the rest).{lost}"
        )
    if len(found.rows) == 2:
        raise InputError(f"Cannot tell the normal class. Pass --normal with one of {labels}.{lost}")
    return []


def _drop(found: Survey, form: Format, labels: Labelling, normal: list[str]) -> dict[str, str]:
    """A format's own features are taken on trust."""
    own = found.sample[[name for name in found.sample if name not in form.features]]
    drop = dict.fromkeys(
        own.select_dtypes(exclude="number") if form.numeric else (), "not a number"
    )
    drop |= dict(non_features(own, normal))
    drop |= {name: "another label" for name in labels.others if name in own}
    for census in found.files.values():
        for name, summary in (census.text | census.numbers).items():
            if summary.regrouped:
                drop[name] = f"its numbers look damaged, as by a spreadsheet: {summary.regrouped}"
    return drop


def _datasets(
    found: Survey,
    sources: Sequence[Source],
    read_settings: ReadSettings,
    features: list[str],
    fewest: int,
) -> dict[str, Attack]:
    form, sample = read_settings.format, found.sample[features]
    attacks = {
        label_key(label): label for label in sorted(found.rows) if label not in read_settings.normal
    }
    groups: dict[str, list[str]] = {}
    if (
        form.optional_labels and read_settings.label != LABEL
    ):  # the format's categories, with the labels that only test files have
        groups = {
            n: own for n, own in form.datasets.items() if set(map(label_key, own)) & {*attacks}
        }
    grouped = {label_key(label) for labels in groups.values() for label in labels}
    for key, label in attacks.items():
        if key not in grouped:  # Backdoors goes with Backdoor
            singular = attacks.get(key.removesuffix("s") if len(key) > 5 else key, label)
            groups.setdefault(singular, []).append(label)

    datasets, hashes = {}, None
    for name, labels in groups.items():
        own = [attacks[key] for key in map(label_key, labels) if key in attacks]
        distinct = len(sample[sample.index.isin(own)].drop_duplicates())
        if distinct < fewest and max(found.rows[label] for label in own) > SAMPLE_ROWS:
            hashes = hashes or distinct_rows(sources, read_settings, fewest)
            distinct = len(set().union(*(hashes[label_key(label)] for label in own)))
        objection = f", {distinct} distinct; cross-validation needs {fewest}" * (distinct < fewest)
        if read_settings.normal and label_key(name).endswith(f" {form.normal_suffix or chr(0)}"):
            objection = "; they count as normal"
        datasets[name] = Attack(labels, sum(found.rows[label] for label in own), objection)

    usable = [name for name, attack in datasets.items() if not attack.objection]
    if len(usable) > MOST_DATASETS:
        raise InputError(
            f"{len(usable)} classes are too many for a dataset each. Is --label right?"
        )
    if not usable:
        cause = "Is --label right?"
        if any(attack.rows >= fewest for attack in datasets.values()):
            cause = f"The features have too few distinct values: they are only {quoted_list(features, 6)}."
        raise InputError(
            f"No attack label has the {fewest} distinct rows that cross-validation needs. {cause}"
        )
    return datasets
