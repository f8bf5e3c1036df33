"""Which columns of an unknown table are no measurements: identifiers, times and other labels."""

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

FEWEST_ROWS = 10
"""Fewer rows show nothing about a column."""

_SOURCE = r"(s|src|scr|source|orig|origin|client|c|local|from|sender)"
_DESTINATION = r"(d|ds|dst|des|dest|destination|resp|r|server|remote|to|target|service)"
_PORT = r"(transport )?(port|pt|prt)( num(ber)?)?"
_PREFIX = r"(?!.*\b(per|b?p|of|ct|count|unique|distinct|same|mean|avg|is|has|bad|since) )(.* )?"
"""Any words but those that make a measurement of what follows: `bytes per src ip` is no address."""
_DESTINATION_PORT = rf"{_PREFIX}({_DESTINATION} ?{_PORT}|port ?(dst|dest)|resp p)|port"
_HOST = r"(ips?|ipv[46]|addr|address|macs?|host|hostname)"
_BY_NAME = {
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
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?"
_BY_TEXT = {
    "an address": r"\d+(\.\d+){3}([:/]\d+)?|([0-9a-f]{2}[:-]){5}[0-9a-f]{2}"
    r"|[0-9a-f:]*::[0-9a-f:.]*|([0-9a-f]+:){7}[0-9a-f]+",
    "a time": rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}}([ t].*)?|{_CLOCK}"
    rf"|(\w+,? )?(\d\d?[-. ]*{_MONTH}|{_MONTH}\.? +\d\d?)\b.*",
}
_EPOCHS = [(8e8 * unit, 2.5e9 * unit) for unit in (1, 1e3, 1e6, 1e9)]
_FLAGS = {"0", "1", "0.0", "1.0", "true", "false", "t", "f", "yes", "no", "y", "n", ""}


def port_of(header: Sequence[str]) -> str | None:
    return next((n for n in header if re.fullmatch(_DESTINATION_PORT, " ".join(words(n)))), None)


def named_as(what: str, header: Sequence[str]) -> list[str]:
    """The columns whose names say that they are `an address`, or `a time`."""
    return [name for name in header if re.fullmatch(_BY_NAME[what], " ".join(words(name)))]


def groups_of(addresses: Sequence[str]) -> list[str]:
    """Of these columns of addresses, the first of the source and the first of the destination."""
    ends = [
        next(
            (
                name
                for name in addresses
                if re.match(rf"(.* )?{end}( |ip|addr|mac|host|$)", " ".join(words(name)))
            ),
            None,
        )
        for end in (_SOURCE, _DESTINATION)
    ]
    return [name for name in ends if name] if all(ends) else list(addresses[:2])


def time_of(sample: pd.DataFrame) -> str | None:
    """Of these columns of times, the first that holds dates, and has about as many as any.

    Those that name their zone, or count seconds since 1970, come first.
    """
    cells = {
        name: pa.array(column.astype("string").to_numpy(object, na_value=None), pa.string())
        for name, column in sample.items()
    }
    order = sorted(cells, key=lambda name: ("end" in words(name), not are_zoned(cells[name]).any()))
    read = {name: seconds(cells[name]) for name in order}
    counts = {
        name: len(np.unique(t[t > EARLIEST]))
        for name, t in read.items()
        if are_known(np.where(t > EARLIEST, t, np.nan))
    }
    return next(
        (name for name, count in counts.items() if 2 * count > max(2, *counts.values())), None
    )


def non_features(sample: pd.DataFrame, normal: Collection[str]) -> Iterator[tuple[str, str]]:
    """Columns of a survey's sample that must not be features, each with the reason."""
    for name, column in sample.items():
        spelt = " ".join(words(name))
        if what := next((w for w, own in _BY_NAME.items() if re.fullmatch(own, spelt)), None):
            yield name, f"{what}, by its name"
        elif what := _identifies(spelt, column.dropna()):
            yield name, f"{what}, by its values"
        elif what := _restates(column, normal):
            yield name, f"restates {what}"


def _identifies(name: str, values: pd.Series) -> str | None:
    distinct = values.nunique()
    if not is_numeric_dtype(values):
        used = values[~values.isin(["0", "0.0", "-"])]  # where a row has no such field
        for what, pattern in _BY_TEXT.items():
            if used.str.lower().str.fullmatch(pattern).sum() > 0.5 * len(used):
                return what
        return "an identifier" if distinct > max(len(values) / 2, FEWEST_ROWS) else None
    if distinct < 2:
        return None
    used = values[values != 0]
    low, high = used.quantile([0.05, 0.95])
    # Times since 1970 lie within a few years. A measurement as large as they are varies far more.
    is_epoch = any(first < low < high < min(last, 1.2 * low) for first, last in _EPOCHS)
    if is_epoch and not re.search("byte|size|memory", name):
        return "a time"
    rises = (values.diff() > 0).mean() > 0.9
    if rises and "time" in name.split():
        return "a time"
    if distinct < 2 * FEWEST_ROWS or (values % 1).any():
        return None
    if rises and distinct > len(values) / 10:
        return "an identifier"
    if used.nunique() > len(used) / 2 and low >= 1024 and _fills(used, 2**16):
        return "a source port"
    return "a sequence number" if used.nunique() > 0.9 * len(used) and _fills(used, 2**32) else None


def _fills(values: pd.Series, size: int) -> bool:
    """Whether they reach the top of a field of this size, and fill it as random ones do."""
    return 0.9 * size < values.max() < size and (values > size / 2).mean() > 0.35


def _restates(column: pd.Series, normal: Collection[str]) -> str | None:
    """A flag that is set for just one label, or a code for each label. Measurements never count."""
    cells = column.astype("string").fillna("").str.lower()
    # A flag that is blank where it is unset is a sensor's, unless it is named after an attack.
    if column.isna().any() and not set(words(column.name)) & set(column.index.str.lower()):
        return None
    by_label = cells.groupby(level=0).agg(["nunique", "first", "size"])
    if by_label["nunique"].max() > 1 or cells.nunique() < 2:
        return None
    rows = by_label.groupby("first")["size"].sum()
    if rows.nlargest(2).min() < FEWEST_ROWS:
        return None
    is_flag, is_text = set(rows.index) <= _FLAGS, not is_numeric_dtype(column)
    is_code = is_text or column.between(0, len(by_label)).all()
    of_normal = by_label["first"].isin(by_label["first"][by_label.index.isin(normal)])
    if is_code and (
        len(rows) == len(by_label) or set(by_label.index[of_normal]) == set(normal) != set()
    ):
        return "the label"
    alone = by_label.index[~by_label["first"].duplicated(keep=False)]
    return f"the label {alone[0]}" if is_flag and len(alone) else None


def accuracies(sample: pd.DataFrame, normal: Collection[str]) -> pd.Series:
    """How well each column alone tells normal from attack, or the hardest class from the rest."""
    values = np.column_stack(
        [own if is_numeric_dtype(own) else own.factorize()[0] for _, own in sample.items()]
    ).astype(float)
    classes = [normal] if normal else [[label] for label in sample.index.unique()]
    rng, found = seeded_generator(0, "suspects"), []
    for side in map(sample.index.isin, classes):
        if min(side.sum(), (~side).sum()) >= FEWEST_ROWS:
            found.append(accuracy_alone(Sample.of(values, side).balanced(rng, 2000), rng))
    return pd.Series(np.min(found, axis=0) if found else 0.0, sample.columns)
