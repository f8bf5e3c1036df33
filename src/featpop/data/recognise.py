"""Guesses about unknown files: the format, the label, the normal class, and columns to drop."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from pandas.api.types import is_numeric_dtype

from featpop.data import cicflowmeter, iscx2012, nsl_kdd
from featpop.data.cells import texts
from featpop.data.formats import FORMATS
from featpop.data.giveaway import NEARLY, accuracy_alone
from featpop.data.names import column_key, find_column, label_key
from featpop.data.reader import Source, container_of, open_source
from featpop.data.sample import Sample
from featpop.errors import InputError, listing
from featpop.seeds import generator

LABEL_NAMES = (
    "label",
    "labels",
    "class",
    "target",
    "y",
    "attack",
    "is_attack",
    "outcome",
    "diagnosis",
)
KIND_NAMES = ("attack_cat", "attack_type", "attack_category", "attack_name", "category", "type")
NORMAL_LABELS = (
    "benign",
    "normal",
    "normal.",
    "benigntraffic",
    "legitimate",
    "legit",
    "ham",
    "healthy",
)
NEGATIVE_LABELS = ("0", "false", "no", "n", "negative", "none", "ok")
PORT_NAMES = (
    "destination_port",
    "dst_port",
    "dest_port",
    "dport",
    "dsport",
    "l4_dst_port",
    "id.resp_p",
)

_IDENTIFIER = re.compile(
    r"(.*[_.])?(id|uid|uuid|guid|ip|addr|address|mac|timestamp)|index|rownames|ts|date|datetime"
    r"|(src|dst)(ip|addr)|(.*_)?(src|source)_?port|sport|id\.(orig_[hp]|resp_h)"
)
_LEAK = re.compile(r"difficulty(_level)?|attempted_category")
_ADDRESS_OR_TIME = r"\d+\.\d+\.\d+\.\d+|\d{1,4}[-/.]\d\d?[-/.]\d{2,4}([ T].*)?"


def format_of(path: Path) -> str:
    if container := container_of(path):
        return next(name for name, form in FORMATS.items() if form.container == container)
    with suppress(InputError):
        source = open_source(path, FORMATS["nsl-kdd"])
        has_columns = set(nsl_kdd.FEATURES) <= set(map(column_key, source.header))
        if has_columns and _first_values(source).get("protocol_type", set()) & {
            "tcp",
            "udp",
            "icmp",
        }:
            return "nsl-kdd"
    header = open_source(path, FORMATS["table"]).header
    if set(iscx2012.FEATURES) <= set(map(iscx2012.own_name, header)):
        return "iscx2012"
    flow_columns = {cicflowmeter.paper_name(name) for name in header} & set(cicflowmeter.MEANINGS)
    if len(flow_columns) < len(cicflowmeter.MEANINGS) / 2:
        return "table"
    # Only the 2018 release spells bytes without an e.
    return "cic-ids2018" if any("byts" in name.lower() for name in header) else "cic-ids2017"


def label_of(source: Source) -> str:
    """A column of attack kinds if there is one, else one named like a label."""
    values = _first_values(source)
    has_normal = [key for key in values if key and values[key] & set(NORMAL_LABELS)]
    kinds = [key for key in KIND_NAMES if key in has_normal or key.startswith("attack")]
    for key in (*kinds, *LABEL_NAMES, *has_normal * (len(has_normal) == 1)):
        if found := find_column(key, source.header):
            return found
    raise InputError(
        f"{source.path}: cannot tell the label column. Pass --label with one of "
        f"{listing(filter(None, reversed(source.header)), 12)}."
    )


def normal_of(labels: Collection[str]) -> list[str]:
    """Empty where there are several classes and none looks normal."""
    for likely in (NORMAL_LABELS, NEGATIVE_LABELS if len(labels) == 2 else NEGATIVE_LABELS[-2:]):
        if found := [label for label in labels if label_key(label) in likely]:
            return found
    if len(labels) == 2:
        raise InputError(
            f"Cannot tell the normal class. Pass --normal with one of {listing(labels)}."
        )
    return []


def port_of(header: Sequence[str]) -> str | None:
    return next((name for name in header if column_key(name) in PORT_NAMES), None)


def suspects(sample: pd.DataFrame, normal: Collection[str]) -> Iterator[tuple[str, str]]:
    """Columns of a survey's sample that should not be features, each with the reason."""
    accuracy = _accuracy(sample, normal) if sample.shape[1] else np.empty(0)
    for (name, column), alone in zip(sample.items(), accuracy, strict=True):
        values = column.dropna()
        if _IDENTIFIER.fullmatch(column_key(re.sub(r"(?<=[a-z])(?=I[dDP]$)", "_", name))):
            yield name, "an identifier or a time, by its name"
        elif _LEAK.fullmatch(column_key(name)):
            yield name, "made from the label, by its name"
        elif len(values) >= 20 and _identifies(values):
            yield name, "an identifier or a time, by its values"
        elif alone >= NEARLY:
            yield name, f"gives the label alone, for {alone:.0%} of rows"


def _identifies(values: pd.Series) -> bool:
    if is_numeric_dtype(values):
        whole = (values % 1 == 0).all()
        return bool(
            whole and (values.diff() > 0).mean() > 0.95 and values.nunique() > len(values) / 10
        )
    return bool(
        values.nunique() > len(values) / 2
        or values.astype(str).str.fullmatch(_ADDRESS_OR_TIME).mean() > 0.9
    )


def _accuracy(sample: pd.DataFrame, normal: Collection[str]) -> np.ndarray:
    """How well each column alone tells normal from attack, or the hardest class from the rest."""
    text = np.array([not is_numeric_dtype(kind) for kind in sample.dtypes])
    values = np.column_stack(
        [
            column.astype(str).factorize()[0] if coded else column
            for (_, column), coded in zip(sample.items(), text, strict=True)
        ]
    ).astype(float)
    sides = (
        [sample.index.isin(normal)]
        if normal
        else [sample.index == c for c in sample.index.unique()]
    )
    rng, rows, found = generator(0, "suspects"), np.arange(len(sample)), []
    for side in sides:
        if min(side.sum(), (~side).sum()) >= 10:
            pool = Sample(
                values, side, rows, rows.astype(np.uint64), np.array(sample.columns, str), text
            )
            found.append(accuracy_alone(pool.balanced(rng, 2000), rng))
    return np.min(found, axis=0) if found else np.zeros(len(text))


def _first_values(source: Source) -> dict[str, set[str]]:
    """By column key, the distinct values of the file's first batch."""
    cells = next(source.batches(), [])
    return {
        column_key(name): set(pc.utf8_lower(texts(column).unique()).to_pylist())
        for name, column in zip(source.header, cells, strict=False)
    }
