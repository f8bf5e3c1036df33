"""Which column is the label, and which rows are normal.

Many tables have two label columns: a coarse one that says whether a row is an attack, and one that
says of which kind. The first is known by its name or values, and the second by how it relates.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa

from featpop.errors import InputError, quoted_list
from featpop.io import limits
from featpop.io.cells import texts
from featpop.io.names import find_column, label_key, letters, tidy_label, words
from featpop.io.source import Source

LABEL_NAMES = ["label", "labels", "class", "target", "y", "attack", "isattack", "outcome"]
LABEL_NAMES += ["diagnosis", "malicious", "ismalicious", "anomaly"]
KIND_WORDS = {"type", "cat", "category", "subcategory", "kind", "family", "name", "detailed"}
NORMAL_LABELS = {"benign", "normal", "normal.", "benigntraffic", "benign traffic"}
NORMAL_LABELS |= {"legitimate", "legit", "ham", "healthy"}
NEGATIVE_LABELS = {"0", "false", "no", "n", "negative", "none", "ok"}
BACKGROUND_LABELS = {"background", "unknown", "suspicious"}

MOST_CANDIDATES = 24
AGREEMENT = 0.99
"""The share of the normal rows, and of the others, for which one column must determine another."""

_PLACEHOLDER = re.compile(r"-*|\(empty\)|n/?a|none|0")
_ROWS = " rows"  # no file's column starts with a space


@dataclass(frozen=True)
class Labelling:
    label: str
    normal: list[str] = field(default_factory=list)
    """Only set with `normal_where`, as the name of its rows."""
    normal_where: dict[str, list[str]] = field(default_factory=dict)
    background_where: dict[str, list[str]] = field(default_factory=dict)
    others: list[str] = field(default_factory=list)
    """Further label columns."""


def is_label_name(name: str) -> bool:
    own = words(name)
    return letters(name) in LABEL_NAMES or bool({"label", "labels", "attack"} & set(own))


def normal_of(labels: Collection[str]) -> list[str]:
    """The labels that look normal. Among many classes, 0 is just another one."""
    for likely in (NORMAL_LABELS, NEGATIVE_LABELS if len(labels) <= 2 else {"none", "ok"}):
        if found := [label for label in labels if label_key(label) in likely]:
            return found
    return []


def labelling(
    sources: Sequence[Source], label: str | None = None, features: Collection[str] = ()
) -> Labelling | None:
    """None if no column looks like a label. `features` are known not to be one."""
    header = sources[0].header
    label = label and (find_column(label, header) or label)
    table = _combinations(sources, _candidates(sources[0], label, features))
    columns = [name for name in table if name != _ROWS]
    normal = {name: normal_of(set(table[name]) - {""}) for name in columns}
    deciders = [name for name in columns if normal[name] and (is_label_name(name) or name == label)]
    worded = [name for name in columns if set(map(label_key, normal[name])) & NORMAL_LABELS]
    deciders = deciders or worded

    def overlap(name: str, decider: str) -> float:
        is_normal = table[decider].isin(normal[decider])
        known = ~table[decider].map(label_key).isin(BACKGROUND_LABELS) | is_normal.all()
        return _overlap(table[known], name, is_normal[known])

    def determines(name: str, decider: str) -> bool:
        return overlap(name, decider) <= 1 - AGREEMENT

    if label:
        deciders = [name for name in deciders if label in table and determines(label, name)]
    if not deciders:
        named = [name for name in columns if is_label_name(name)]
        label = label or min(named, key=_name_rank, default=None)
        return Labelling(label) if label else None
    # A 0/1 column such as `y` or `mpls.label` is no rival if it says little about the label.
    if _name_rank(best := min(deciders, key=_name_rank)) < len(LABEL_NAMES):
        deciders = [name for name in deciders if name in worded or overlap(name, best) < 0.5]
    coarse = min(deciders, key=lambda name: (name == label, table[name].nunique()))
    if not all(determines(name, coarse) for name in deciders):
        rivals = [n for n in deciders if table[n].nunique() > 2] or deciders
        raise InputError(
            f"{sources[0].path} has label columns that disagree on which rows are normal. Pass"
            f" --label with one of {quoted_list(rivals if len(rivals) > 1 else deciders)}."
        )

    is_normal = table[coarse].isin(normal[coarse])
    values = sorted(set(table[coarse][~is_normal]) - {""})
    background = [value for value in values if label_key(value) in BACKGROUND_LABELS]
    if background == values:  # then they are the attacks
        background = []
    attacks = table[~is_normal & ~table[coarse].isin(background)]
    related = [
        name
        for name in columns
        if name != coarse
        and determines(name, coarse)
        and _is_credible(
            name, table[name][is_normal], abs(header.index(name) - header.index(coarse))
        )
    ]
    label = label or _kinds(attacks, coarse, related)
    others = [name for name in (coarse, *related) if name != label]
    if label == coarse:
        return Labelling(label, others=others)
    names = [name for name in normal[label] if name in set(table[label][is_normal])]
    background_where = {coarse: background} if background else {}
    if set(names) == set(table[label][is_normal]):
        return Labelling(label, background_where=background_where, others=others)
    name = next((n for n in (*names, *normal[coarse]) if label_key(n) in NORMAL_LABELS), "normal")
    return Labelling(label, [name], {coarse: sorted(normal[coarse])}, background_where, others)


def _kinds(attacks: pd.DataFrame, coarse: str, related: Sequence[str]) -> str:
    """The coarsest column that names kinds of attack, in words if there is a choice."""

    def kinds(name: str) -> set[str]:
        return {value for value in attacks[name] if not _PLACEHOLDER.fullmatch(value.lower())}

    def rank(name: str) -> tuple[bool, bool, bool, int]:
        is_number = all(value.isdigit() for value in kinds(name))
        return len(kinds(name)) < 2, is_number, not KIND_WORDS & set(words(name)), len(kinds(name))

    # Two words for attacks may be roles, such as attacker and victim. More are kinds already.
    if len(kinds(coarse)) > 2:
        return coarse
    finer = [name for name in related if len(kinds(name)) >= max(1, len(kinds(coarse)))]
    return min(finer, key=rank, default=coarse)


def _is_credible(name: str, of_normal_rows: pd.Series, distance: int) -> bool:
    """Whether a column that separates the classes also looks like a label, not a measurement."""
    keys = set(of_normal_rows.map(label_key))
    if is_label_name(name) or keys & NORMAL_LABELS:
        return True
    if all(key.isdigit() for key in keys):
        return keys == {"0"} and bool(KIND_WORDS & set(words(name)))
    return all(map(_PLACEHOLDER.fullmatch, keys)) or (distance == 1 and len(keys) > 1)


def _overlap(table: pd.DataFrame, name: str, is_normal: pd.Series) -> float:
    """From 0 if the column's values tell normal rows from the others, to 1 if they say nothing."""
    rows = table[_ROWS].groupby([table[name], is_normal]).sum().unstack(fill_value=0)
    shares = rows / rows.sum()
    return shares.min(axis=1).sum() if len(rows.columns) == 2 else 0


def _name_rank(name: str) -> int:
    if KIND_WORDS & set(words(name)):
        return -1
    return LABEL_NAMES.index(letters(name)) if letters(name) in LABEL_NAMES else len(LABEL_NAMES)


def _candidates(source: Source, label: str | None, features: Collection[str]) -> list[str]:
    """Columns that are named like a label or have few values, not all of them numbers."""
    cells, found = next(source.batches(), None), {}
    if not cells:
        raise InputError(f"{source.path} has a header but no rows.")
    for at, name in reversed(list(enumerate(source.header))):
        if name and not find_column(name, features):
            values = texts(cells.columns[at]).unique().drop_null()
            own = list(map(tidy_label, values[:101].to_pylist()))
            has_words = not own or any(re.search(r"[^\W\deE]|^-+$", value) for value in own)
            if name == label or is_label_name(name):
                found[name] = 0
            elif len(own) <= 100 and (has_words or KIND_WORDS & set(words(name))):
                found[name] = 1 if normal_of(own) else 2
    return sorted(found, key=found.__getitem__)[:MOST_CANDIDATES]


def _combinations(sources: Sequence[Source], names: list[str]) -> pd.DataFrame:
    """Every combination of these columns' values in the files, with its number of rows."""
    names = [name for name in names if all(find_column(name, own.header) for own in sources)]
    table = pd.DataFrame({_ROWS: pd.Series(dtype=int)})
    for source in sources if names else ():
        at = {name: source.header.index(str(find_column(name, source.header))) for name in names}
        for cells in source.read(set(at.values()), ()):
            own = {name: texts(cells.columns[at[name]], tidy_label).fill_null("") for name in names}
            counted = pa.table(own).group_by(names).aggregate([([], "count_all")])
            table = pd.concat([table, counted.rename_columns([*names, _ROWS]).to_pandas()])
            names = [name for name in names if table[name].nunique() <= limits.LABELS] or names[:1]
            table = table.groupby(names, as_index=False)[_ROWS].sum()
            if len(names) == 1 and len(table) > limits.LABELS:
                return table
    is_heading = [table[name].map(letters) == letters(name) for name in names[:2]]
    is_row = (table[names] != "").any(axis=1)
    return table[is_row & ~(is_heading[0] & is_heading[1]) if len(names) > 1 else is_row]
