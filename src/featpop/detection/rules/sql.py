"""A rule as one SQL condition, for a table that holds a file's cells as numbers or as text."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.preparation import Feature
from featpop.detection.rules.rule import Condition, Rule
from featpop.io.cells import NULL_WORDS
from featpop.io.names import column_key
from featpop.io.network.sensors import PROTOCOLS

_MISSING = ("", "-", "?", "na", "n/a", "nan", "(empty)", *NULL_WORDS)
_ALSO: Mapping[str, Sequence[str]] = {"true": ["1"], "false": ["0"], "1": ["true"], "0": ["false"]}


def as_sql(rule: Rule, read_settings: ReadSettings, header: Sequence[str]) -> str:
    """`header` is that of the file whose names the SQL takes."""

    def column(name: str) -> str:
        key = column_key(read_settings.format.rename(name))
        same = [
            own for own in header if column_key(read_settings.format.rename(own.strip())) == key
        ]
        return '"' + (name if name in same else next(iter(same), name)).replace('"', '""') + '"'

    also = {name.lower(): [number] for number, name in PROTOCOLS.items()}
    spellings = {**_ALSO, **(also if read_settings.format.sensor == "nfdump" else {})}
    clauses = [_clause(clause, rule.features, column, spellings) for clause in rule.clauses]
    found = "(" + "\n OR ".join(clauses or ["1 = 0"]) + ")"
    filters = [_among(column(name), own, spellings) for name, own in read_settings.where.items()]
    return "(" + "\nAND ".join([*filters, found]) + ")" if filters else found


def _clause(
    clause: Sequence[Condition],
    features: list[Feature],
    column: Callable[[str], str],
    spellings: Mapping[str, Sequence[str]],
) -> str:
    tests, guards = [], {}
    for at, test, value in clause:
        feature = features[at]
        name = column(feature.name)
        if feature.categories is None:
            tests.append(f"CAST({name} AS DOUBLE PRECISION) {test} {value!r}")
            # SQLite casts a word to 0. A missing or infinite number must meet no condition.
            guards[name] = (
                f"SUBSTR(LTRIM(CAST({name} AS VARCHAR), ' +-.'), 1, 1) BETWEEN '0' AND '9'"
            )
            continue
        others = {own.lower() for own in feature.categories if own}
        values = [feature.categories[int(value)]]
        values = values if values[0] else [word for word in _MISSING if word not in others]
        among = _among(name, values, spellings, feature.case_sensitive and bool(values[0]))
        tests.append(among if test == "=" else f"NOT {among}")
    return "(" + "\n    AND ".join([*tests, *guards.values()]) + ")"


def _among(
    name: str, values: Iterable[str], spellings: Mapping[str, Sequence[str]], exact: bool = False
) -> str:
    cell, found = f"TRIM(COALESCE(CAST({name} AS VARCHAR), ''))", list[str]()
    for value in values:
        # SQLite's LOWER leaves letters beyond ASCII as they are.
        cases = (own.encode().lower().decode() for own in (value, value.lower(), value.upper()))
        found += [value] if exact else [*cases, *spellings.get(value.lower(), ())]
        found += [f"{value}.0"] * value.isdigit()
    literals = ("'" + own.replace("'", "''") + "'" for own in dict.fromkeys(found))
    return f"{cell if exact else f'LOWER({cell})'} IN ({', '.join(literals)})"
