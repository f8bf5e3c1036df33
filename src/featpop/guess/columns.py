"""Recognise the columns of an unknown table that measure nothing, such as identifiers and times."""

import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_numeric_dtype

from featpop.data.splitting.groups import are_known
from featpop.data.splitting.samples import Sample
from featpop.io.names import words
from featpop.io.times import EARLIEST, are_zoned, seconds
from featpop.seeds import seeded_generator
from featpop.selection.rankers.giveaway import accuracy_alone

MIN_ROWS = 10
"""Fewer rows than this show nothing about a column."""

_SOURCE = r"(s|src|scr|source|orig|origin|client|c|local|from|sender)"
_DESTINATION = r"(d|ds|dst|des|dest|destination|resp|r|server|remote|to|target|service)"
_PORT = r"(transport )?(port|pt|prt)( num(ber)?)?"
_PREFIX = r"(?!.*\b(per|b?p|of|ct|count|unique|distinct|same|mean|avg|is|has|bad|since) )(.* )?"
"""Matches any leading words, except those that make a measurement, as in `bytes per src ip`."""
_DESTINATION_PORT = rf"{_PREFIX}({_DESTINATION} ?{_PORT}|port ?(dst|dest)|resp p)|port"
_HOST = r"(ips?|ipv[46]|addr|address|macs?|host|hostname)"
_NAME_PATTERNS = {
    "a source port": rf"{_PREFIX}({_SOURCE} ?{_PORT}|port ?src|orig p)|(tcp|udp) port",
    "a destination port": _DESTINATION_PORT,
    "an address": rf"{_PREFIX}(({_SOURCE}|{_DESTINATION}) ?{_HOST}|ips?|addr|address|macs?)"
    r"|id (orig|resp) h|(ip|ipv6|eth) (src|dst|source|destination)|ip(src|dst)",
    "a time": rf"{_PREFIX}(timestamp|datetime|date|epoch|tsval|tsecr|(first|last) seen( ms)?)|ts"
    r"|[sl]time|(start|end|first|last) ?(time|offset|seen)?|frame time( relative)?"
    r"|flow (start|end)( \w*seconds)?",
    "a sequence number": rf"{_PREFIX}(seq( le)?|sequence|checksum|tcp (ack|nxtseq))|[sd]tcpb"
    rf"|{_PREFIX}(seq|sequence|ack|acknowledge?ment) ?(no|nr|num|number|raw)",
    "an identifier": r"(.* )?(id|uid|uuid|guid)|index|level 0|rownames|flowid|p?pid"
    r"|frame number|(tcp|udp) stream",
    "another label": r"(.* )?labels?( .*)?|difficulty( level)?|attempted category",
}
"""For each kind of column, a pattern for its name in lower-case words."""
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?"
_CELL_PATTERNS = {
    "an address": r"\d+(\.\d+){3}([:/]\d+)?|([0-9a-f]{2}[:-]){5}[0-9a-f]{2}"
    r"|[0-9a-f:]*::[0-9a-f:.]*|([0-9a-f]+:){7}[0-9a-f]+",
    "a time": rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}}([ t].*)?|{_CLOCK}"
    rf"|(\w+,? )?(\d\d?[-. ]*{_MONTH}|{_MONTH}\.? +\d\d?)\b.*",
}
"""For each kind of column, a pattern for its cells in lower case."""
_EPOCH_RANGES = [(8e8 * unit, 2.5e9 * unit) for unit in (1, 1e3, 1e6, 1e9)]
"""The range of the years 1995 to 2049, in seconds, milli-, micro- and nanoseconds since 1970."""
_FLAG_CELLS = {"0", "1", "0.0", "1.0", "true", "false", "t", "f", "yes", "no", "y", "n", ""}
"""The cells that a column of truth values may hold, in lower case."""


def port_column(header: Sequence[str]) -> str | None:
    """Return the first column that is named like a destination port, or None."""
    return next(
        (name for name in header if re.fullmatch(_DESTINATION_PORT, " ".join(words(name)))), None
    )


def columns_named_as(kind: str, header: Sequence[str]) -> list[str]:
    """Return the columns whose names say that they are of this kind, such as `an address`."""
    return [name for name in header if re.fullmatch(_NAME_PATTERNS[kind], " ".join(words(name)))]


def group_columns(addresses: Sequence[str]) -> list[str]:
    """Choose the columns that make the groups, among columns of addresses.

    Return the first source address and the first destination address. If the names do not show
    both, return the first two columns.
    """
    ends = [
        next(
            (
                name
                for name in addresses
                if re.match(rf"(.* )?{end_pattern}( |ip|addr|mac|host|$)", " ".join(words(name)))
            ),
            None,
        )
        for end_pattern in (_SOURCE, _DESTINATION)
    ]
    return [name for name in ends if name] if all(ends) else list(addresses[:2])


def time_column(sample: pd.DataFrame) -> str | None:
    """Choose the column of the rows' times, among a sample's columns of times.

    Return the first column that mostly holds dates, and has more than half as many distinct ones as
    any other. Return None if there is none. Columns that are named `end` come last, and otherwise
    those that name their zone or count seconds since 1970 come first.
    """
    cells = {
        name: pa.array(column.astype("string").to_numpy(object, na_value=None), pa.string())
        for name, column in sample.items()
    }
    order = sorted(cells, key=lambda name: ("end" in words(name), not are_zoned(cells[name]).any()))
    times_by_column = {name: seconds(cells[name]) for name in order}
    distinct_counts = {
        name: len(np.unique(times[times > EARLIEST]))
        for name, times in times_by_column.items()
        if are_known(np.where(times > EARLIEST, times, np.nan))
    }
    return next(
        (
            name
            for name, count in distinct_counts.items()
            if 2 * count > max(2, *distinct_counts.values())
        ),
        None,
    )


def non_features(sample: pd.DataFrame, normal: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield (name, reason) for each column of a survey's sample that must not be a feature."""
    for name, column in sample.items():
        name_in_words = " ".join(words(name))
        if role := next(
            (
                kind
                for kind, pattern in _NAME_PATTERNS.items()
                if re.fullmatch(pattern, name_in_words)
            ),
            None,
        ):
            yield name, f"{role}, by its name"
        elif role := _kind_by_values(name_in_words, column.dropna()):
            yield name, f"{role}, by its values"
        elif role := _restated_label(column, normal):
            yield name, f"restates {role}"


def _kind_by_values(name: str, values: pd.Series) -> str | None:
    """Return the kind of column that the values show, such as `an address`, or else None."""
    n_distinct = values.nunique()
    if not is_numeric_dtype(values):
        present = values[
            ~values.isin(["0", "0.0", "-"])
        ]  # These mean that a row has no such field.
        for kind, pattern in _CELL_PATTERNS.items():
            if present.str.lower().str.fullmatch(pattern).sum() > 0.5 * len(present):
                return kind
        return "an identifier" if n_distinct > max(len(values) / 2, MIN_ROWS) else None
    if n_distinct < 2:
        return None
    present = values[values != 0]
    low, high = present.quantile([0.05, 0.95])
    # Times since 1970 lie within a few years. A measurement as large as they are varies far more.
    is_epoch = any(
        earliest < low < high < min(latest, 1.2 * low) for earliest, latest in _EPOCH_RANGES
    )
    if is_epoch and not re.search("byte|size|memory", name):
        return "a time"
    rises = (values.diff() > 0).mean() > 0.9
    if rises and "time" in name.split():
        return "a time"
    if n_distinct < 2 * MIN_ROWS or (values % 1).any():
        return None
    if rises and n_distinct > len(values) / 10:
        return "an identifier"
    if present.nunique() > len(present) / 2 and low >= 1024 and _fills_field(present, 2**16):
        return "a source port"
    return (
        "a sequence number"
        if present.nunique() > 0.9 * len(present) and _fills_field(present, 2**32)
        else None
    )


def _fills_field(values: pd.Series, size: int) -> bool:
    """Return True if the values spread to the top of a field of this size, as random ones do."""
    return 0.9 * size < values.max() < size and (values > size / 2).mean() > 0.35


def _restated_label(column: pd.Series, normal: Collection[str]) -> str | None:
    """Return what a column gives away, as `the label` or `the label <name>`, or None.

    Such a column is a code for the labels, or a flag that is set for just one label. A measurement
    never counts. The column's index holds the labels.
    """
    cells = column.astype("string").fillna("").str.lower()
    # A flag that is blank where it is unset is a sensor's, unless it is named after an attack.
    if column.isna().any() and not set(words(column.name)) & set(column.index.str.lower()):
        return None
    by_label = cells.groupby(level=0).agg(["nunique", "first", "size"])
    if by_label["nunique"].max() > 1 or cells.nunique() < 2:
        return None
    rows_by_value = by_label.groupby("first")["size"].sum()
    if rows_by_value.nlargest(2).min() < MIN_ROWS:
        return None
    is_flag, is_text = set(rows_by_value.index) <= _FLAG_CELLS, not is_numeric_dtype(column)
    is_code = is_text or column.between(0, len(by_label)).all()
    has_normal_value = by_label["first"].isin(by_label["first"][by_label.index.isin(normal)])
    if is_code and (
        len(rows_by_value) == len(by_label)
        or set(by_label.index[has_normal_value]) == set(normal) != set()
    ):
        return "the label"
    labels_with_unique_value = by_label.index[~by_label["first"].duplicated(keep=False)]
    return (
        f"the label {labels_with_unique_value[0]}"
        if is_flag and len(labels_with_unique_value)
        else None
    )


def single_column_accuracies(sample: pd.DataFrame, normal: Collection[str]) -> pd.Series:
    """Return the accuracy with which each column alone tells normal rows from attack rows.

    Without normal labels, each label is set against the rest, and the lowest accuracy counts.
    """
    values = np.column_stack(
        [
            column if is_numeric_dtype(column) else column.factorize()[0]
            for _, column in sample.items()
        ]
    ).astype(float)
    classes = [normal] if normal else [[label] for label in sample.index.unique()]
    rng, accuracies_by_class = seeded_generator(0, "suspects"), []
    for in_class in map(sample.index.isin, classes):
        if min(in_class.sum(), (~in_class).sum()) >= MIN_ROWS:
            accuracies_by_class.append(
                accuracy_alone(Sample.of(values, in_class).balanced(rng, 2000), rng)
            )
    return pd.Series(
        np.min(accuracies_by_class, axis=0) if accuracies_by_class else 0.0, sample.columns
    )
