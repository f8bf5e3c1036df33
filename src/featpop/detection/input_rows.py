"""A new file's rows as a detector takes them. One that it cannot take stays, with a note."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featpop.arrays import Times
from featpop.data.ingest.cleaning import Batch, Outcome, cleaned
from featpop.data.ingest.dependence import groups_in, times_in
from featpop.data.ingest.layout import ColumnLayout, ReadSettings, positions
from featpop.data.ingest.preparation import Preparation
from featpop.data.splitting.groups import GroupHashes
from featpop.errors import InputError, did_you_mean, quoted_list
from featpop.io.cells import among, category_names
from featpop.io.names import find_column
from featpop.io.source import Source

NOTES = {
    Outcome.OUTSIDE_THE_FILTER: "outside data.where: ",
    Outcome.NEGATIVE_VALUE: "negative: ",
    Outcome.NOT_FINITE: "missing or infinite: ",
}
"""Each is followed by the column."""


@dataclass(frozen=True)
class InputBatch:
    """A stretch of a file."""

    values: NDArray[np.float64]
    empty: NDArray[np.bool_]
    """Rows x features: the cells without a value."""
    usable: NDArray[np.bool_]
    notes: NDArray[np.object_]
    columns: dict[str, pa.Array]
    """The cells that the values come from."""
    attack_labels: NDArray[np.object_]
    """Empty for a row that the file does not label as an attack."""
    groups: GroupHashes
    times: Times
    kept: list[pa.Array]
    """The cells of the columns to `keep`, as the file has them."""
    hosts: list[pa.Array]
    time_cells: pa.Array


def read_rows(
    file: Path | Source,
    read_settings: ReadSettings,
    preparation: Preparation,
    *,
    filtered: bool = False,
    only: Literal["normal", "attack"] | None = None,
    keep: Sequence[str] = (),
    with_hosts: bool = False,
    lenient: bool = False,
) -> Iterator[InputBatch]:
    """Check the file's header now, and read its rows as they are consumed.

    With `filtered`, the file may lack the columns of `read_settings.where`. With `only`, a row that the
    file labels otherwise is not usable, and rows get their groups and times. They get those
    `with_hosts` too. If `lenient`, a row is usable whatever numbers it lacks, as it is to SQL.
    """
    source = read_settings.open(file) if isinstance(file, Path) else file
    at = positions(source, read_settings.format)
    where = {
        n: own
        for n, own in read_settings.where.items()
        if find_column(read_settings.format.rename(n), at)
    }
    if (absent := read_settings.where.keys() - where) and not filtered:
        raise InputError(
            f"{source.path} lacks {quoted_list(sorted(absent))}, by which the detector's training"
            " rows were chosen (data.where). If the file holds only such rows, pass --filtered."
        )
    form = read_settings.format.model_copy(
        update={"numeric": False, "not_negative": []} if lenient else {}
    )
    own = ReadSettings(format=form, where=where, groups=[], time=[])
    if only:
        own = _with_labels(source, own, read_settings, preparation.names)
    if only or with_hosts:
        for key in ("groups", "time"):
            named = getattr(read_settings, key)
            if all(find_column(read_settings.format.rename(name), at) for name in named or ()):
                setattr(own, key, named)
    layout = ColumnLayout.of(source, own, preparation.names)
    if with_hosts and not (layout.groups and layout.time):
        wanted = [*(read_settings.groups or form.addresses), *(read_settings.time or form.time)[:1]]
        raise InputError(
            f"--alerts needs each flow's addresses and time, and {source.path} lacks them"
            + (
                f": {quoted_list(wanted)}."
                if wanted[1:]
                else ". Train with data.groups and data.time."
            )
        )
    kept = [find_column(form.rename(name), at) or _no_column(name, source) for name in keep]
    layout = replace(layout, context=list(dict.fromkeys([*layout.context, *kept, *layout.groups])))
    text = [feature.name for feature in preparation.features if feature.categories is not None]
    batches = cleaned(source, form, layout, text)
    return (
        _rows(batch, source, layout, own, preparation, only, kept, lenient) for batch in batches
    )


def _no_column(name: str, source: Source) -> NoReturn:
    header = list(filter(None, source.header))
    raise InputError(f"--keep: {source.path} has no column {name!r}; {did_you_mean(name, header)}")


def _with_labels(
    source: Source, own: ReadSettings, trained: ReadSettings, features: list[str]
) -> ReadSettings:
    """The file's labels, found as `featpop init` finds them. It need not have any."""
    from featpop.io.labels.guessing import NEGATIVE_LABELS, NORMAL_LABELS, labelling

    form, at = own.format, positions(source, own.format)
    label = find_column(form.rename(trained.label or ""), at.keys() - set(features))
    found = labelling([source], label and source.header[at[label]], [*features, *form.features])
    if not found:
        return own
    normal = [*found.normal, *trained.normal, *form.normal, *NORMAL_LABELS, *NEGATIVE_LABELS]
    update = {"label": found.label, "normal": normal, "normal_where": found.normal_where}
    return own.model_copy(update=update | {"background_where": found.background_where})


def _rows(
    batch: Batch,
    source: Source,
    layout: ColumnLayout,
    read_settings: ReadSettings,
    preparation: Preparation,
    only: str | None,
    keep: Sequence[str],
    lenient: bool,
) -> InputBatch:
    values = preparation.transform(batch.columns)
    empty, unseen = np.isnan(values), preparation.unseen(values)
    usable, notes = batch.kept, np.full(len(values), "", object)
    attack_labels = notes.copy()
    if lenient and not layout.where:  # only the few columns that are read may be blank
        usable = usable | (batch.outcomes == Outcome.BLANK)
    if layout.label:  # keep the class that `only` names, and rows without a label
        labels, unlabelled = batch.columns[layout.label], batch.outcomes == Outcome.NO_LABEL
        is_attack = ~among(labels, [*read_settings.normal, ""])
        usable = (usable & (is_attack == (only == "attack"))) | unlabelled
        attack_labels[is_attack] = labels.filter(is_attack).to_pylist()
    for row in np.flatnonzero(~batch.kept).tolist():
        outcome, cause = Outcome(batch.outcomes[row]), batch.causes[row]
        if outcome == Outcome.OUTSIDE_THE_FILTER:
            cause = source.header[layout.at[cause]]
        notes[row] = NOTES.get(outcome, str(outcome)) + cause * (outcome in NOTES)
        if fields := batch.cells.fields[row]:
            notes[row] = f"{fields} fields in place of {len(source.header)}"

    for at, feature in enumerate(preparation.features):
        if feature.categories is not None:
            coded = batch.columns[feature.name].dictionary_encode(null_encoding="encode")
            empty[:, at] = pc.equal(category_names(coded.dictionary), "").take(coded.indices)
            notes[usable & unseen[:, at]] = f"a value that training never saw: {feature.name}"
        else:
            notes[usable & empty[:, at]] = (
                f"missing, and scored as the training median: {feature.name}"
            )
    for feature in reversed(preparation.features):
        if feature.name in batch.words and not lenient:
            rows, words = batch.words[feature.name]
            known = pc.is_in(words, pa.array(feature.missing_words, pa.string()))
            rows = rows[~np.asarray(known)]
            usable[rows], notes[rows] = False, f"not a number: {feature.name}"
    # An empty flag is a value. It was one in training.
    has_value = ~empty | np.array([own.is_flag for own in preparation.features])
    nothing = usable & ~has_value.any(axis=1) & (not lenient)
    usable[nothing], notes[nothing] = False, "every value is missing"
    groups = groups_in(batch.columns, layout) or [np.zeros(len(values), np.uint64)]
    # Only periods are made of these times, for which any reading of a date will do.
    times = times_in(batch.columns, layout, read_settings.format, source.decimal)
    times_or_none = np.fmax.reduce([*times, np.full(len(values), np.nan)])
    kept = [batch.cells.columns[layout.at[name]].cast(pa.string()) for name in keep]
    hosts = [batch.columns[name] for name in layout.groups[: 2 if len(layout.groups) == 2 else 1]]
    about = (
        attack_labels,
        groups[0],
        times_or_none,
        kept,
        hosts,
        batch.columns.get(layout.time or ""),
    )
    return InputBatch(values, empty, usable, notes, batch.columns, *about)
