"""`featpop init`: write a config for files that it has never seen."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import yaml

from featpop.config import Evaluation, find_files
from featpop.data import recognise
from featpop.data.formats import FORMATS, Format
from featpop.data.names import label_key
from featpop.data.reader import open_source
from featpop.data.survey import Survey, survey
from featpop.errors import InputError, listing
from featpop.report.phrases import count

FEWEST_ROWS = 2 * Evaluation().folds
MOST_DATASETS = 100


def config_text(
    patterns: Sequence[str],
    format: str | None = None,
    label: str | None = None,
    normal: Sequence[str] | None = None,
) -> str:
    files, test_files = _split(find_files("init", patterns))
    format = format or _format(files + test_files)
    if format == "pcap":
        raise InputError(
            "A capture has no labels. Write `format: pcap` and `truth:`, a list of attacks, under"
            " `data`; config/uiad.yaml shows how."
        )
    form = FORMATS[format]
    sources = [open_source(Path(file), form) for file in files]
    label = label or form.label or recognise.label_of(sources[0])
    found = survey(sources, form, label)
    if len(found.rows) < 2:
        raise InputError(
            f"Every row has the label {listing(found.rows)}; add files with other labels."
        )
    normal = _normal(found, form, normal)
    own = found.sample[
        [name for name in found.sample if name not in (*form.meanings, *form.columns)]
    ]
    drop = dict(recognise.suspects(own, normal))
    if form.numeric:
        drop = dict.fromkeys(own.select_dtypes(exclude="number"), "not a number") | drop
    kept = found.sample.drop(columns=list(drop))
    if kept.empty:
        raise InputError(f"No feature is left: {listing(drop)} are identifiers or give the label.")

    lines = [
        f"name: {_name(files + test_files)}  # results go to results/<name>/",
        "data:",
        f"  format: {format}",
    ]
    lines += ["  files:", *(f"    - {_text(file)}" for file in files)]
    if test_files:
        lines += [
            "  test_files:  # held out, by their names",
            *(f"    - {_text(f)}" for f in test_files),
        ]
    lines.append(f"  label: {_text(label)}")
    rows = sum(found.rows[name] for name in normal)
    why = (
        f"{rows:,} rows"
        if normal
        else "each class against the rest; if one is normal, pass --normal"
    )
    lines.append(f"  normal: {_list(normal)}  # {why}")
    if not form.port and (port := recognise.port_of(sources[0].header)):
        lines.append(
            f"  port: {_text(port)}  # the audit compares attacks with normal rows on their port"
        )
    if drop:
        lines += ["  drop:", *(f"    - {_text(name)}  # {why}" for name, why in drop.items())]
    lines += ["datasets:  # name: attack labels", *_datasets(found, kept, form, normal)]
    return "\n".join(lines) + "\n"


def _split(files: list[str]) -> tuple[list[str], list[str]]:
    """Files are held out only if one is named as for training and they as for testing."""
    words = {
        file: set(re.findall("[a-z]+", re.sub("(?=T[er])", " ", Path(file).name).lower()))
        for file in files
    }
    trains = [file for file in files if words[file] & {"train", "training"}]
    tests = [f for f in files if trains and f not in trains and words[f] & {"test", "testing"}]
    return [file for file in files if file not in tests], tests


def _format(files: list[str]) -> str:
    formats = {recognise.format_of(Path(file)): file for file in files}
    if set(formats) == {"cic-ids2017", "cic-ids2018"}:
        return "cic-ids2018"
    if len(formats) > 1:
        kinds = "; ".join(f"{file} is {format}" for format, file in formats.items())
        raise InputError(f"The files differ in format: {kinds}. Leave some out, or pass --format.")
    return next(iter(formats))


def _normal(found: Survey, form: Format, given: Sequence[str] | None) -> list[str]:
    if given is None:
        normal = recognise.normal_of(found.rows)
        if form.normal and not normal:
            raise InputError(
                f"No row is {form.normal[0]}; the labels are {listing(found.rows)}. Add a file with"
                " normal rows, or pass --normal (--normal '' sets each class against the rest)."
            )
        return normal
    spellings = {label_key(label): label for label in found.rows}
    if absent := [label for label in given if label and label_key(label) not in spellings]:
        raise InputError(
            f"--normal: no row has the label {absent[0]!r}. The labels are {listing(found.rows)}."
        )
    return [spellings[label_key(label)] for label in given if label]


def _datasets(
    found: Survey, sample: pd.DataFrame, form: Format, normal: Sequence[str]
) -> list[str]:
    attacks = sorted(label for label in found.rows if label not in normal)
    groups: dict[str, list[str]] = {}
    if form.optional_labels:  # the format's categories, with the labels that only test files have
        groups = {
            name: own
            for name, own in form.datasets.items()
            if set(own) & set(map(str.lower, attacks))
        }
    grouped = {label_key(label) for labels in groups.values() for label in labels}
    groups |= {label: [label] for label in attacks if label_key(label) not in grouped}

    lines, usable = [], 0
    for name, labels in groups.items():
        own = [label for label in attacks if label_key(label) in map(label_key, labels)]
        rows = sum(found.rows[label] for label in own)
        distinct = len(sample[sample.index.isin(own)].drop_duplicates())
        entry = f"{_text(name)}: {_list(labels)}  # {count(rows, 'row')}"
        if normal and form.normal_suffix and label_key(name).endswith(f" {form.normal_suffix}"):
            lines.append(f"  # {entry}; they count as normal")
        elif distinct < FEWEST_ROWS:
            lines.append(f"  # {entry}, {distinct} distinct; cross-validation needs {FEWEST_ROWS}")
        else:
            lines.append(f"  {entry}")
            usable += 1
    if not usable:
        raise InputError(
            f"No attack label has the {FEWEST_ROWS} distinct rows that cross-validation needs. Is"
            " --label right?"
        )
    if usable > MOST_DATASETS:
        raise InputError(f"{usable} classes are too many for a dataset each. Is --label right?")
    return lines


def _name(files: list[str]) -> str:
    path = Path(files[0]).resolve()
    stem = path.name.partition(".")[0] if len(files) == 1 else path.parent.name
    return _text(re.sub(r"[\W_]+", "-", stem.lower()).strip("-") or "study")


def _list(items: Sequence[str]) -> str:
    return f"[{', '.join(map(_text, items))}]"


def _text(text: str) -> str:
    """Quoted, unless it is a plain word to every reader of YAML."""
    plain = re.fullmatch(r"[A-Za-z/][\w/.+ -]*\w", text) and yaml.safe_load(text) == text
    return (
        text
        if plain
        else yaml.safe_dump(text, default_style='"', allow_unicode=True, width=10**9).strip()
    )
