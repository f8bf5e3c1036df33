"""`featpop rule`: the rule that is saved with a detector, in words or as SQL."""

import sys
from pathlib import Path

from featpop.detection.detector import Detector
from featpop.detection.file_format import load
from featpop.detection.input_rows import read_rows
from featpop.detection.rules.rule import Rule
from featpop.detection.rules.sql import as_sql
from featpop.errors import InputError
from featpop.io.source import Dialect


def rule_of(detector: Detector, model: Path) -> Rule:
    if not detector.rule:
        raise InputError(
            f"{model} has no rule. The study `popularity` saves one, from release 0.4.0 on."
        )
    if not detector.rule.clauses:
        raise InputError(
            f"{model} has no rule: none catches attacks within its rate of false alarms."
        )
    return detector.rule


def rule_text(model: Path, sql: bool, columns: Path | None = None) -> str:
    """With `sql` it is one condition, over the header of `columns` or else of the training file."""
    rule = rule_of(detector := load(model), model)
    if sql:
        read_settings, header = (
            detector.read_settings.model_copy(update=dict(Dialect())),
            detector.header,
        )
        if columns:
            source = read_settings.open(columns)
            read_rows(
                source, read_settings, detector.preparation.only(rule.used)
            )  # it must have them
            header = source.written
        print(rule.record, file=sys.stderr)
        return as_sql(rule, read_settings, header) + "\n"
    scope = [
        f"Among rows with {n} {' or '.join(own)}:"
        for n, own in detector.read_settings.where.items()
    ]
    lines = [*scope, "Flag a row", *(f"  {line}" for line in rule.lines())]
    return "\n".join([*lines, "A missing number meets no condition.", rule.record, ""])
