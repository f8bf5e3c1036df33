"""Translate a rule to one SQL condition, for a table that holds cells as numbers or as text.

The condition selects the rows that `featpop detect --rule` flags. Where the database might read a
cell differently, the query fails instead. sqlglot writes each comparison in the database's dialect.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.dialects import Dialects

from featpop.data.ingest.cleaning import MISSING_WORDS
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.preparation import Feature
from featpop.detection.rules.rule import Condition, Rule
from featpop.errors import InputError, did_you_mean
from featpop.io.cells import LARGEST_FLOAT32
from featpop.io.names import column_key
from featpop.io.network.sensors import PROTOCOLS

DEFAULT_DIALECT = "sqlite"
DIALECTS = sorted({dialect.value for dialect in Dialects} - {"", "dax", "prql", "solr", "tableau"})
"""The dialects that sqlglot writes, apart from its own and those that are not SQL."""

_TRUTH_SPELLINGS: Mapping[str, Sequence[str]] = {
    "true": ["1"],
    "false": ["0"],
    "1": ["true"],
    "0": ["false"],
}
"""The other ways in which a table may hold each truth value."""
_PLAIN_NUMBER = "^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$"
"""Matches a number that every database reads, in the syntax that their patterns have in common."""
_NOT_PLAIN = "not a plain number: "
"""The database's error quotes this text, followed by the cell."""


def as_sql(
    rule: Rule, read_settings: ReadSettings, header: Sequence[str], dialect: str | None = None
) -> str:
    """Return a condition for a `WHERE` clause that selects the rows which the rule flags.

    The condition includes the filter `data.where`, and spells column names as `header` does.
    `dialect` is one of the `DIALECTS`, and is SQLite's by default.
    """
    dialect = (dialect or DEFAULT_DIALECT).lower()
    if dialect not in DIALECTS:
        raise InputError(
            f"--dialect: unknown dialect {dialect!r}; {did_you_mean(dialect, DIALECTS)}"
        )
    table = _Table(read_settings, header, dialect)

    def clause_sql(clause: Sequence[Condition]) -> str:
        """Return the SQL that tests whether a row meets all conditions of one clause."""
        tests = [table.meets(condition, rule.features[condition.column]) for condition in clause]
        return "(" + "\n    AND ".join(_written(test, dialect) for test in tests) + ")"

    any_clause = "(" + "\n OR ".join([*map(clause_sql, rule.clauses)] or ["1 = 0"]) + ")"
    filters = [
        _written(table.holds_one_of(name, allowed_values), dialect)
        for name, allowed_values in read_settings.where.items()
    ]
    return "(" + "\nAND ".join([*filters, any_clause]) + ")" if filters else any_clause


def _written(test: exp.Condition, dialect: str) -> str:
    """Return a test as SQL, and refuse a dialect that sqlglot knows cannot express it."""
    try:
        return test.sql(dialect, unsupported_level=sqlglot.ErrorLevel.RAISE)
    except sqlglot.UnsupportedError as error:
        raise InputError(
            f"--dialect: the rule cannot be written for {dialect} ({error}). Use featpop detect"
            " --rule on an export of the table."
        ) from None


def _expression(template: str, **parts: Any) -> Any:
    """Parse SQL, and put each of the `parts` in place of its `:name`. A `str` becomes a literal."""
    return exp.replace_placeholders(sqlglot.parse_one(template), **parts)


class _Table:
    """Builds tests on the cells of a database's table, whose columns may be of any type."""

    def __init__(self, read_settings: ReadSettings, header: Sequence[str], dialect: str) -> None:
        self._format = read_settings.format
        self._header = header
        self._is_sqlite = dialect == "sqlite"
        self._spellings = dict(_TRUTH_SPELLINGS)
        if self._format.sensor == "nfdump":
            self._spellings |= {name.lower(): [number] for number, name in PROTOCOLS.items()}

    def meets(self, condition: Condition, feature: Feature) -> exp.Condition:
        """Return the test of whether a row meets a condition on this feature."""
        _, operator, value = condition
        if feature.categories is None:
            # Only a constant from 0 to 1 can divide a column of truth values.
            number = self._number(feature.name, with_truth_values=0 <= value < 1)
            return number > float(value) if operator == ">" else number <= float(value)
        if category := feature.categories[int(value)]:
            test = self.holds_one_of(feature.name, [category], feature.case_sensitive)
        else:
            categories = {category.lower() for category in feature.categories if category}
            missing_words = [word for word in MISSING_WORDS if word not in categories]
            test = self.holds_one_of(feature.name, missing_words)
        return test if operator == "=" else exp.not_(test)

    def holds_one_of(
        self, name: str, values: Iterable[str], case_sensitive: bool = False
    ) -> exp.Condition:
        """Return the test of whether a column holds one of these values.

        Unless the test is `case_sensitive`, it also accepts each value's other spellings.
        """
        accepted: list[str] = []
        for value in values:
            # SQLite's LOWER leaves letters beyond ASCII as they are.
            variants = (value, value.lower(), value.upper())
            cases = [text.encode().lower().decode() for text in variants]
            other_spellings = self._spellings.get(value.lower(), ())
            accepted += [value] if case_sensitive else [*cases, *other_spellings]
            if value.isdigit():
                accepted.append(f"{value}.0")
        if "0" in accepted and self._is_zero_if_unset(name):
            accepted += MISSING_WORDS
        text = _expression("COALESCE(:text, '')", text=self._text(name))
        cell: exp.Condition = text if case_sensitive else exp.Lower(this=text)
        return cell.isin(*dict.fromkeys(accepted))

    def _number(self, name: str, with_truth_values: bool) -> exp.Case:
        """Return a cell's number, which is NULL if it is missing, infinite or a word.

        Any other cell with a digit, such as `0x50` or `1,234`, makes the query fail, because
        featpop may read a number in it that the database does not.
        """
        column, text = self._column(name), self._text(name)
        message = _expression(":start || :text", start=_NOT_PLAIN, text=text)
        if self._is_sqlite:
            # SQLite has no regular expressions, and casts any text to a number. In this comparison,
            # however, it converts the text only if all of it is a number.
            numeric = exp.DataType(this=exp.DataType.Type.USERDEFINED, kind="NUMERIC")
            is_plain = exp.Cast(this=column, to=numeric).eq(column)
            has_digit = _expression(":cell GLOB '*[0-9]*'", cell=column)
            value = _expression("CAST(:cell AS DOUBLE)", cell=column)
            # A malformed JSON path is one of the few things that make SQLite fail and quote a text.
            failure = exp.Anonymous(this="JSON_TYPE", expressions=[exp.convert("0"), message])
        else:
            is_plain = _expression("REGEXP_LIKE(:text, :pattern)", text=text, pattern=_PLAIN_NUMBER)
            has_digit = _expression("REGEXP_LIKE(:text, '.*[0-9].*')", text=text)
            value = _expression("CAST(:text AS DOUBLE)", text=text)
            # MySQL casts any text to 0 instead of failing, and that 0 must meet no condition.
            failure = _expression("NULLIF(CAST(:message AS DOUBLE), 0)", message=message)

        finite_value = _expression(
            "CASE WHEN ABS(:value) <= :limit THEN :value END", value=value, limit=LARGEST_FLOAT32
        )
        number = exp.case().when(is_plain, finite_value).when(has_digit, failure)
        if self._is_zero_if_unset(name):
            number = number.when(self.holds_one_of(name, MISSING_WORDS), "0")
        if with_truth_values and not self._is_sqlite:  # SQLite stores them as 1 and 0.
            for word, digit in (("true", "1"), ("false", "0")):
                number = number.when(text.eq(word), digit)
        return number

    def _is_zero_if_unset(self, name: str) -> bool:
        """Return whether the format reads a missing cell of this column as 0."""
        return self._format.rename(name) in self._format.zero_if_unset

    def _text(self, name: str) -> Any:
        """Return a column's cell as trimmed text."""
        return _expression("TRIM(CAST(:cell AS TEXT))", cell=self._column(name))

    def _column(self, name: str) -> Any:
        """Return a column, quoted and spelled as in the header if the header has it."""
        key = column_key(self._format.rename(name))
        matches = [
            heading
            for heading in self._header
            if column_key(self._format.rename(heading.strip())) == key
        ]
        heading = name if name in matches else next(iter(matches), name)
        if self._is_sqlite:
            # In sqlglot's double quotes, SQLite would take an unknown name for a text.
            return exp.var("`" + heading.replace("`", "``") + "`")
        return exp.column(heading, quoted=True)
