"""Guess which column of a table is the label, and which rows are normal.

Many tables have two label columns: a coarse one that says whether a row is an attack, and a finer
one that says of which kind. The coarse column is recognised by its name or its values. The finer
one is recognised by the fact that its value determines whether the coarse label is normal.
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
"""The usual names of a label column, as their `letters`, with the most likely first."""
KIND_WORDS = {"type", "cat", "category", "subcategory", "kind", "family", "name", "detailed"}
"""Words in a column's name which suggest that it holds the kinds of attack."""
_QUALIFIERS = {"sub", "main", "traffic", "threat", "malware", "event", "class"}
"""Words that may stand beside those. With another, as in `mime_type`, no attack is meant."""
_ATTACK_WORDS = re.compile(
    r"\bd?dos|scan|flood|brute|exploit|recon|botnet|malware|inject|xss|backdoor|worm|trojan|fuzz"
    r"|probe|mitm|spoof|ransom|exfil|phish|mirai|c&c|attack"
)
"""Matches words that occur in the names of attacks."""
NORMAL_LABELS = {"benign", "normal", "normal.", "benigntraffic", "benign traffic"}
NORMAL_LABELS |= {"legitimate", "legit", "ham", "healthy"}
"""Labels that mean normal by themselves."""
NEGATIVE_LABELS = {"0", "false", "no", "n", "negative", "none", "ok"}
"""Labels that mean normal in a column which answers yes or no."""
BACKGROUND_LABELS = {"background", "unknown", "suspicious"}
"""Labels of rows that are neither normal nor known to be attacks."""
_VERDICT_NAME_WORDS = {"verdict", "judgement", "judgment", "classification", "disposition", "truth"}
_VERDICT_NAME_WORDS |= {"prediction", "predicted", "detection", "alert", "flagged", "threat"}
"""Words in a column's name which suggest that it judges the rows, although it may be no label."""
_VERDICT_WORDS = {"good", "bad", "clean", "dirty", "safe", "unsafe", "evil", "hostile", "infected"}
_VERDICT_WORDS |= {"malicious", "suspicious", "anomaly", "anomalous", "abnormal", "intrusion"}
"""Words that judge a row, whether they stand in a column's name or in its cells."""

MOST_EXAMINED_COLUMNS = 24
"""The most columns that are examined as possible label columns."""
AGREEMENT = 0.99
"""The share of the normal rows, and of the others, for which one column must determine another."""

_PLACEHOLDER = re.compile(r"-*|\(empty\)|n/?a|none|0")
_ROW_COUNT = " rows"
"""The column that counts rows. Its name is safe, since no column of a file starts with a space."""


@dataclass(frozen=True)
class Labelling:
    """A guess at how a table is labelled, in the terms of the config's section `data`."""

    label: str
    """The label column."""
    normal: list[str] = field(default_factory=list)
    """The label to give the rows that `normal_where` selects. It is empty if that is."""
    normal_where: dict[str, list[str]] = field(default_factory=dict)
    """The coarse column and its normal values, if the label alone does not show the normal rows."""
    background_where: dict[str, list[str]] = field(default_factory=dict)
    """The coarse column and those of its values that are neither normal nor attacks, if any."""
    others: list[str] = field(default_factory=list)
    """The table's other label columns, which must not become features."""


def has_label_in_name(name: str) -> bool:
    """Return whether a column's name has the word "label", as `Label2` and `detailedlabel` do."""
    return any(re.search(r"labels?\d*$", word) for word in words(name))


def is_label_name(name: str) -> bool:
    """Return whether a column's name suggests that it holds labels."""
    return letters(name) in LABEL_NAMES or has_label_in_name(name) or "attack" in words(name)


def is_placeholder(cell: str) -> bool:
    """Return whether a cell only says that there is no value, as `-` and `(empty)` do."""
    return bool(_PLACEHOLDER.fullmatch(cell.lower()))


def normal_of(labels: Collection[str], column: str = "") -> list[str]:
    """Return those of a column's distinct labels that seem to stand for normal rows.

    A label such as 0 or `no` counts only among two classes. Among more, it is just another class.
    If the column's name asks whether a row is normal, as `is_benign` does, the other label counts.

    >>> normal_of(["0", "1"], "label"), normal_of(["0", "1"], "is_benign")
    (['0'], ['1'])
    """
    if normal := [label for label in labels if label_key(label) in NORMAL_LABELS]:
        return normal
    negative_keys = NEGATIVE_LABELS if len(labels) <= 2 else {"none", "ok"}
    negative = [label for label in labels if label_key(label) in negative_keys]
    name_words = set(words(column))
    asks_if_normal = name_words & NORMAL_LABELS and not name_words & {"not", "non", "attack"}
    if negative and len(labels) == 2 and asks_if_normal:
        return [label for label in labels if label not in negative]
    return negative


def labelling(
    sources: Sequence[Source],
    label: str | None = None,
    features: Collection[str] = (),
    user_normal: Collection[str] = (),
) -> Labelling | None:
    """Guess how these files are labelled. Return None if no column looks like a label.

    `label` is the label column and `user_normal` are the normal labels, if the user has named them.
    `features` are columns that are known not to be labels. An `InputError` is raised if label
    columns disagree on which rows are normal.
    """
    header = sources[0].header
    label = label and (find_column(label, header) or label)
    table = _count_combinations(sources, _possible_label_columns(sources[0], label, features))
    columns = [name for name in table if name != _ROW_COUNT]
    normal = {name: normal_of(set(table[name]) - {""}, name) for name in columns}
    if any(normal[name] and table[name].nunique() > 1 for name in columns):
        # A column with one value cannot tell the normal rows from any others.
        normal |= {name: [] for name in columns if table[name].nunique() < 2}
    user_keys = set(map(label_key, user_normal))
    if label in normal:
        stated = [value for value in table[label].unique() if label_key(value) in user_keys]
        normal[label] = stated or normal[label]
    coarse_columns = [
        name for name in columns if normal[name] and (is_label_name(name) or name == label)
    ]
    with_normal_word = [
        name for name in columns if set(map(label_key, normal[name])) & NORMAL_LABELS
    ]
    coarse_columns = _without_partial_labels(table, coarse_columns or with_normal_word, normal)

    def overlap(name: str, coarse_column: str) -> float:
        """Return a column's `_overlap` for the rows that the coarse column calls normal."""
        is_normal = table[coarse_column].isin(normal[coarse_column])
        known = ~table[coarse_column].map(label_key).isin(BACKGROUND_LABELS) | is_normal.all()
        return _overlap(table[known], name, is_normal[known])

    def determines(name: str, coarse_column: str) -> bool:
        """Return whether a column's value nearly always tells if the coarse label is normal."""
        return overlap(name, coarse_column) <= 1 - AGREEMENT

    if label:
        coarse_columns = [
            name for name in coarse_columns if label in table and determines(label, name)
        ]
    if not coarse_columns:
        named = [name for name in columns if is_label_name(name)]
        label = label or min(named, key=_name_rank, default=None)
        return Labelling(label) if label else None
    # A 0/1 column such as `y` or `mpls.label` is no rival if it says little about the label.
    if _name_rank(best := min(coarse_columns, key=_name_rank)) < len(LABEL_NAMES):
        coarse_columns = [
            name for name in coarse_columns if name in with_normal_word or overlap(name, best) < 0.5
        ]
    coarse = min(coarse_columns, key=lambda name: (name == label, table[name].nunique()))
    if label and user_keys & set(table[label].map(label_key)):
        # No other column may overrule the user by making further labels normal.
        labels_if_coarse = table[label][table[coarse].isin(normal[coarse])]
        if not all(value in normal[label] or is_placeholder(value) for value in labels_if_coarse):
            coarse, coarse_columns = label, [label]
    if not all(determines(name, coarse) for name in coarse_columns):
        agreeing = max(
            (
                [
                    name
                    for name in coarse_columns
                    if determines(name, other) and determines(other, name)
                ]
                for other in coarse_columns
            ),
            key=len,
        )
        differing = [name for name in coarse_columns if name not in agreeing]
        raise InputError(
            f"{sources[0].path} has label columns that disagree on which rows are normal:"
            f" {quoted_list(differing)} against {quoted_list(agreeing)}. Pass --label with the"
            " column that is right."
        )

    is_normal = table[coarse].isin(normal[coarse])
    values = sorted(set(table[coarse][~is_normal]) - {""})
    background = [value for value in values if label_key(value) in BACKGROUND_LABELS]
    if background == values:  # With no other attack labels, these must be the attacks.
        background = []
    attacks = table[~is_normal & ~table[coarse].isin(background)]
    separating = [name for name in columns if name != coarse and determines(name, coarse)]
    related = [name for name in separating if _is_label(name, table[name], is_normal)]
    if not is_label_name(coarse):
        # In a table whose names say nothing, the position of a column has to decide.
        related += [
            name
            for name in separating
            if name not in related
            and _may_be_label(
                table[name][is_normal], abs(header.index(name) - header.index(coarse))
            )
        ]
    label = label or _column_of_kinds(attacks, coarse, related)
    others = [name for name in (coarse, *related) if name != label]
    if label == coarse:
        return Labelling(label, others=others)
    normal_labels = [value for value in normal[label] if value in set(table[label][is_normal])]
    background_where = {coarse: background} if background else {}
    if set(normal_labels) == set(table[label][is_normal]):
        return Labelling(label, background_where=background_where, others=others)
    normal_label = next(
        (value for value in (*normal_labels, *normal[coarse]) if label_key(value) in NORMAL_LABELS),
        "normal",
    )
    return Labelling(
        label, [normal_label], {coarse: sorted(normal[coarse])}, background_where, others
    )


def verdict_columns(source: Source, known_columns: Collection[str]) -> dict[str, list[str]]:
    """Return the columns that seem to judge the rows, each with its two or more distinct values.

    This is a looser test than `labelling`, and cannot tell which rows are normal.
    `known_columns` are not examined.
    """
    name_words = _VERDICT_NAME_WORDS | _VERDICT_WORDS
    named = [
        name
        for name in source.header
        if name and name_words & set(words(name)) and not find_column(name, known_columns)
    ]
    candidates = list(
        dict.fromkeys([*named, *_possible_label_columns(source, None, known_columns)])
    )
    table = _count_combinations([source], candidates).drop(columns=_ROW_COUNT)

    def judges(value: str) -> bool:
        return bool(_VERDICT_WORDS & set(words(value)) or _ATTACK_WORDS.search(label_key(value)))

    return {
        name: sorted(values.unique())
        for name, values in table.items()
        if values.nunique() > 1 and (name in named or any(map(judges, values.unique())))
    }


def _without_partial_labels(
    table: pd.DataFrame, columns: list[str], normal: dict[str, list[str]]
) -> list[str]:
    """Leave out each column that says `none` for all normal rows, and for some attacks too.

    Such a column gives a detail that only some attacks have, such as the number of a vulnerability.
    """
    normal_rows = {name: set(table.index[table[name].isin(normal[name])]) for name in columns}

    def is_partial(name: str) -> bool:
        says_none = set(map(label_key, normal[name])) == {"none"}
        return says_none and any(rows < normal_rows[name] for rows in normal_rows.values())

    return [name for name in columns if not is_partial(name)]


def _column_of_kinds(attacks: pd.DataFrame, coarse: str, related: Sequence[str]) -> str:
    """Return the coarsest column that names the kinds of attack, preferring words to codes."""

    def kinds(name: str) -> set[str]:
        return {value for value in attacks[name] if not is_placeholder(value)}

    def rank(name: str) -> tuple[bool, bool, bool, int]:
        is_code = all(re.search(r"\d", value) for value in kinds(name))
        return len(kinds(name)) < 2, is_code, not KIND_WORDS & set(words(name)), len(kinds(name))

    # Two words for attacks may be roles, such as attacker and victim. More are kinds already.
    if len(kinds(coarse)) > 2:
        return coarse
    finer = [name for name in related if len(kinds(name)) >= max(1, len(kinds(coarse)))]
    return min(finer, key=rank, default=coarse)


def _is_label(name: str, values: pd.Series, is_normal: pd.Series) -> bool:
    """Return whether a column that separates the classes shows itself to be a label.

    A measurement can separate them too, as a protocol may. A label also has the name of one, calls
    the normal rows normal or `none`, or has values that name attacks.
    """
    normal_keys = set(values[is_normal].map(label_key))
    name_words = set(words(name))
    is_named_as_kinds = bool(name_words & KIND_WORDS) and name_words <= KIND_WORDS | _QUALIFIERS
    if is_label_name(name) or normal_keys & NORMAL_LABELS:
        return True
    if all(key.isdigit() for key in normal_keys):
        return normal_keys == {"0"} and is_named_as_kinds
    names_attacks = any(_ATTACK_WORDS.search(label_key(value)) for value in values[~is_normal])
    return is_named_as_kinds or names_attacks or normal_keys == {"none"}


def _may_be_label(normal_values: pd.Series, distance: int) -> bool:
    """Return whether a column that separates the classes is laid out as a finer label would be.

    `normal_values` are its values in the normal rows. `distance` is how many columns away from the
    coarse label it stands.
    """
    keys = set(normal_values.map(label_key))
    if all(key.isdigit() for key in keys):
        return False
    return all(map(is_placeholder, keys)) or (distance == 1 and len(keys) > 1)


def _overlap(table: pd.DataFrame, name: str, is_normal: pd.Series) -> float:
    """Return how far a column's distributions in the normal rows and in the other rows overlap.

    The result is 0 if the column's values tell the two apart, and 1 if they say nothing about it.
    """
    rows = table[_ROW_COUNT].groupby([table[name], is_normal]).sum().unstack(fill_value=0)
    shares = rows / rows.sum()
    return shares.min(axis=1).sum() if len(rows.columns) == 2 else 0


def _name_rank(name: str) -> int:
    """Return a rank that is the lower, the more a column's name suggests the label column."""
    if KIND_WORDS & set(words(name)):
        return -1
    return LABEL_NAMES.index(letters(name)) if letters(name) in LABEL_NAMES else len(LABEL_NAMES)


def _possible_label_columns(
    source: Source, label: str | None, features: Collection[str]
) -> list[str]:
    """Return the columns that may hold labels, judged by the first batch, the likeliest first.

    Those are the columns that are named like a label, and those with few values that either hold
    words or are named like kinds of attack.
    """
    cells = next(source.batches(), None)
    priorities = {}
    if not cells:
        raise InputError(f"{source.path} has a header but no rows.")
    for position, name in reversed(list(enumerate(source.header))):
        if name and not find_column(name, features):
            values = texts(cells.columns[position]).unique().drop_null()
            first_values = list(map(tidy_label, values[:101].to_pylist()))
            has_words = not first_values or any(
                re.search(r"[^\W\deE]|^-+$", value) for value in first_values
            )
            if name == label or is_label_name(name):
                priorities[name] = 0
            elif len(first_values) <= 100 and (has_words or KIND_WORDS & set(words(name))):
                priorities[name] = 1 if normal_of(first_values) else 2
    return sorted(priorities, key=priorities.__getitem__)[:MOST_EXAMINED_COLUMNS]


def _count_combinations(sources: Sequence[Source], names: list[str]) -> pd.DataFrame:
    """Return a table with a row for each combination of these columns' values in the files.

    The column `_ROW_COUNT` says how many rows have that combination. A column is left out if some
    file lacks it, or if it has too many values to be a label and is not the only one left.
    """
    names = [name for name in names if all(find_column(name, source.header) for source in sources)]
    table = pd.DataFrame({_ROW_COUNT: pd.Series(dtype=int)})
    for source in sources if names else ():
        positions = {
            name: source.header.index(str(find_column(name, source.header))) for name in names
        }
        for cells in source.read(set(positions.values()), ()):
            columns = {
                name: texts(cells.columns[positions[name]], tidy_label).fill_null("")
                for name in names
            }
            counted = pa.table(columns).group_by(names).aggregate([([], "count_all")])
            table = pd.concat([table, counted.rename_columns([*names, _ROW_COUNT]).to_pandas()])
            names = [name for name in names if table[name].nunique() <= limits.LABELS] or names[:1]
            table = table.groupby(names, as_index=False)[_ROW_COUNT].sum()
            if len(names) == 1 and len(table) > limits.LABELS:
                return table
    is_heading = [table[name].map(letters) == letters(name) for name in names[:2]]
    is_row = (table[names] != "").any(axis=1)
    return table[is_row & ~(is_heading[0] & is_heading[1]) if len(names) > 1 else is_row]
