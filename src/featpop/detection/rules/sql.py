"""Translate a rule to one SQL condition, for a table that holds cells as numbers or as text."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from featpop.data.ingest.cleaning import MISSING_WORDS
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.preparation import Feature
from featpop.detection.rules.rule import Condition, Rule
from featpop.io.names import column_key
from featpop.io.network.sensors import PROTOCOLS

_TRUTH_SPELLINGS: Mapping[str, Sequence[str]] = {
    "true": ["1"],
    "false": ["0"],
    "1": ["true"],
    "0": ["false"],
}
"""The other ways in which a table may hold each truth value."""


def as_sql(rule: Rule, read_settings: ReadSettings, header: Sequence[str]) -> str:
    """Return a condition for a `WHERE` clause that selects the rows which the rule flags.

    The condition includes the filter `data.where`, and spells column names as `header` does.
    """

    def cell_sql(name: str) -> str:
        """Return the SQL for a column's cell, which is 0 where the format reads unset as 0."""
        identifier = quoted_column(name)
        if read_settings.format.rename(name) not in read_settings.format.zero_if_unset:
            return identifier
        is_unset = _membership_sql(identifier, MISSING_WORDS, spellings={})
        return f"(CASE WHEN {is_unset} THEN '0' ELSE {identifier} END)"

    def quoted_column(name: str) -> str:
        """Return the header's name for a column as an SQL identifier, or else the name itself."""
        key = column_key(read_settings.format.rename(name))
        matches = [
            heading
            for heading in header
            if column_key(read_settings.format.rename(heading.strip())) == key
        ]
        return (
            '"' + (name if name in matches else next(iter(matches), name)).replace('"', '""') + '"'
        )

    protocol_numbers = {name.lower(): [number] for number, name in PROTOCOLS.items()}
    is_nfdump = read_settings.format.sensor == "nfdump"
    spellings = {**_TRUTH_SPELLINGS, **(protocol_numbers if is_nfdump else {})}
    clauses = [_clause_sql(clause, rule.features, cell_sql, spellings) for clause in rule.clauses]
    any_clause = "(" + "\n OR ".join(clauses or ["1 = 0"]) + ")"
    filters = [
        _membership_sql(cell_sql(name), allowed_values, spellings)
        for name, allowed_values in read_settings.where.items()
    ]
    return "(" + "\nAND ".join([*filters, any_clause]) + ")" if filters else any_clause


def _clause_sql(
    clause: Sequence[Condition],
    features: list[Feature],
    cell_sql: Callable[[str], str],
    spellings: Mapping[str, Sequence[str]],
) -> str:
    """Return the SQL that tests whether a row meets all conditions of one clause."""
    comparisons, number_guards = [], {}
    for column, operator, value in clause:
        feature = features[column]
        identifier = cell_sql(feature.name)
        if feature.categories is None:
            comparisons.append(f"CAST({identifier} AS DOUBLE PRECISION) {operator} {value!r}")
            # SQLite casts a word to 0, but a missing or infinite number must meet no condition.
            number_guards[identifier] = (
                f"SUBSTR(LTRIM(CAST({identifier} AS VARCHAR), ' +-.'), 1, 1) BETWEEN '0' AND '9'"
            )
            continue
        categories = {category.lower() for category in feature.categories if category}
        texts = [feature.categories[int(value)]]
        texts = texts if texts[0] else [word for word in MISSING_WORDS if word not in categories]
        case_sensitive = feature.case_sensitive and bool(texts[0])
        membership = _membership_sql(identifier, texts, spellings, case_sensitive)
        comparisons.append(membership if operator == "=" else f"NOT {membership}")
    return "(" + "\n    AND ".join([*comparisons, *number_guards.values()]) + ")"


def _membership_sql(
    identifier: str,
    values: Iterable[str],
    spellings: Mapping[str, Sequence[str]],
    case_sensitive: bool = False,
) -> str:
    """Return the SQL that tests whether a column holds one of these values.

    Unless the test is `case_sensitive`, it also accepts each value's other `spellings`.
    """
    cell = f"TRIM(COALESCE(CAST({identifier} AS VARCHAR), ''))"
    accepted: list[str] = []
    for value in values:
        # SQLite's LOWER leaves letters beyond ASCII as they are.
        cases = (text.encode().lower().decode() for text in (value, value.lower(), value.upper()))
        accepted += [value] if case_sensitive else [*cases, *spellings.get(value.lower(), ())]
        if value.isdigit():
            accepted.append(f"{value}.0")
    literals = ("'" + text.replace("'", "''") + "'" for text in dict.fromkeys(accepted))
    return f"{cell if case_sensitive else f'LOWER({cell})'} IN ({', '.join(literals)})"
