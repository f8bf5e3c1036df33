"""The command `featpop rule`, which prints a detector's rule in words or as SQL."""

import sys
from pathlib import Path

from featpop.detection.detector import Detector
from featpop.detection.file_format import load
from featpop.detection.input_rows import read_rows
from featpop.detection.rules.rule import Rule
from featpop.errors import InputError
from featpop.io.source import Dialect


def require_rule(detector: Detector, model: Path) -> Rule:
    """Return a detector's rule, or raise an error that says why the file `model` has none."""
    if not detector.rule:
        raise InputError(
            f"{model} has no rule. Only the study `popularity` saves one, from release 0.4.0 on."
        )
    if not detector.rule.clauses:
        raise InputError(
            f"{model} has no rule, because the search found none that catches attacks within the"
            " detector's false-alarm rate."
        )
    return detector.rule


def rule_text(
    model: Path, sql: bool, columns: Path | None = None, dialect: str | None = None
) -> str:
    """Return the rule of the detector in the file `model`, in words or as one SQL condition.

    The SQL spells column names as the file `columns` does, or else as the first training file did.
    It is written in the database's `dialect`, which is SQLite's by default. With SQL, the sentence
    on the rule's performance is printed to standard error.
    """
    detector = load(model)
    rule = require_rule(detector, model)
    if not sql:
        return _rule_in_words(detector, rule)

    from featpop.detection.rules.sql import as_sql  # It loads sqlglot, which is slow to import.

    # The dialect of the training files says nothing about that of the file `columns`.
    read_settings = detector.read_settings.model_copy(update=dict(Dialect()))
    header = detector.header
    if columns:
        source = read_settings.open(columns)
        # This call reads no row. It only refuses a file that lacks a column which the rule needs.
        read_rows(source, read_settings, detector.preparation.only(rule.used_features))
        header = source.written
    condition = as_sql(rule, read_settings, header, dialect)
    print(rule.record, file=sys.stderr)
    return condition + "\n"


def _rule_in_words(detector: Detector, rule: Rule) -> str:
    """Return a text that gives the rule's filter on rows, its clauses and its performance."""
    lines = [
        f"Among rows with {column} {' or '.join(allowed_values)}:"
        for column, allowed_values in detector.read_settings.where.items()
    ]
    lines.append("Flag a row")
    lines += [f"  {line}" for line in rule.lines()]
    zero_if_unset = detector.read_settings.format.zero_if_unset
    lines += [f"An unset {name} is 0." for name in rule.used_features if name in zero_if_unset]
    lines += ["A missing number meets no condition.", rule.record]
    return "\n".join(lines) + "\n"
