"""`featpop init`: write a config for files that it has never seen."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from featpop.config import Evaluation, find_files
from featpop.errors import InputError
from featpop.guess.formats import common_format
from featpop.guess.study import Guess, guess_study
from featpop.io.formats import load_format
from featpop.io.labels.incidents import Incidents
from featpop.io.source import Dialect, Source
from featpop.phrases import count

_SUFFIXES = r"(\.(csv|tsv|txt|data|log|labeled|jsonl?|arff|parquet|xml|xlsx?|ods|binetflow"
_SUFFIXES += r"|pcap|pcapng|cap|gz|bz2|xz|zst|zip))+$"

FIRST_LOOK = """\
# A first look. For the whole grid, with the paper's five classifiers, delete from here on.
evaluation:
  repeats: 1
popularity:
  classifiers: [lightgbm]
  protocols: [nested]
  draws: 3
"""


@dataclass(frozen=True)
class Given:
    """What the user has said in the options, and so is not guessed."""

    format: str | None = None
    label: str | None = None
    normal: Sequence[str] | None = None
    dialect: Dialect = field(default_factory=Dialect)
    incidents: str | None = None
    time: Sequence[str] | None = None
    timezone: str | None = None


def config_text(
    patterns: Sequence[str],
    **options: Any,
) -> str:
    """The config, with a comment on each guess. Warnings go to standard error too."""
    files, test_files = _split(find_files("init", patterns))
    warnings, data, datasets = _guessed(files, test_files, Given(**options))
    name = f"name: {_name(files, test_files)}  # results go to results/<name>/"
    return "\n".join([*warnings, name, "data:", *data, *datasets, FIRST_LOOK])


def networks_text(
    patterns: Sequence[str],
    **options: Any,
) -> str:
    """A config for the study `transfer`, in which each pattern is one network."""
    if len(patterns) < 2:
        raise InputError("--networks needs a file or a quoted pattern for each of two or more.")
    name = _name(find_files("init", patterns), [], "transfer ")
    lines = [f"name: {name}  # results go to results/<name>/", "studies: [transfer]"]
    lines.append("networks:  # each label that is not normal is an attack")
    taken: list[str] = []
    for pattern in patterns:
        files = find_files("init", [pattern])
        warnings, data, _ = _guessed(files, [], Given(**options))
        taken.append(_stem([Path(file).resolve() for file in files]))
        number = f" {taken.count(taken[-1])}" * (taken.count(taken[-1]) > 1)
        lines += [f"  {line}" for line in (f"{_text(taken[-1] + number)}:", *warnings, *data)]
    return "\n".join(lines) + "\n"


def _guessed(
    files: list[str],
    test_files: list[str],
    given: Given,
) -> tuple[list[str], list[str], list[str]]:
    """The lines of the warnings, of the section `data`, and of `datasets`."""
    dialect = given.dialect
    form = load_format(given.format or common_format(files + test_files, dialect))
    if form.container == "capture":
        raise InputError(
            "The format pcap is for UIAD; config/uiad.yaml shows how. For flows, drop --format."
        )
    if given.incidents and given.label:
        raise InputError("--incidents give the labels; leave out --label.")
    incidents = Incidents(Path(given.incidents), given.timezone) if given.incidents else None
    guess = guess_study(
        list(map(Path, files)),
        form,
        dialect,
        given.label,
        given.normal,
        2 * Evaluation().folds,
        incidents,
        given.time,
    )
    for warning in guess.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    lines = [f"  format: {_text(form.name)}", "  files:", *(f"    - {_text(f)}" for f in files)]
    if test_files:
        lines += ["  test_files:  # held out, by their names"]
        lines += [f"    - {_text(file)}" for file in test_files]
    tests = [guess.read_settings.open(Path(file)) for file in test_files]
    lines += [
        *_dialect([*guess.sources, *tests], dialect),
        *_labels(guess, given),
        *_columns(guess),
    ]
    datasets = ["datasets:  # name: attack labels"]
    for name, (labels, rows, objection) in guess.datasets.items():
        entry = f"{_text(name)}: {_list(labels)}  # {count(rows, 'row')}"
        datasets.append(f"  # {entry}{objection}" if objection else f"  {entry}")
    return [f"# {_comment(warning)}" for warning in guess.warnings], lines, datasets


def _dialect(sources: Sequence[Source], given: Dialect) -> Iterator[str]:
    """What holds for every file. A file in ASCII, or without decimals, fits any guess."""
    found = [source.dialect().model_dump(exclude_none=True) for source in sources]
    for key, value in given:
        guesses = {own[key] for own in found if key in own}
        if key == "encoding" and not guesses and all(found):
            guesses = {"utf-8"}
        if value or len(guesses) == 1:
            yield f"  {key}: {_text(value or guesses.pop())}{'' if value else '  # a guess'}"


def _labels(guess: Guess, given: Given) -> Iterator[str]:
    if not given.incidents:
        yield f"  label: {_text(str(guess.read_settings.label))}"
        return
    yield f"  incidents: {_text(given.incidents)}  # a flow that overlaps one gets its label"
    if given.timezone:
        yield f"  timezone: {_text(given.timezone)}"


def _columns(guess: Guess) -> Iterator[str]:
    read_settings = guess.read_settings
    rows = sum(guess.rows[name] for name in read_settings.normal)
    why = (
        f"{rows:,} rows" if rows else "each class against the rest; if one is normal, pass --normal"
    )
    yield f"  normal: {_list(read_settings.normal)}  # {why}"
    for key, why in (
        ("normal_where", "these rows are normal, whatever their label"),
        ("background_where", "these are neither normal nor attacks, and are left out"),
    ):
        for name, values in getattr(read_settings, key).items():
            yield f"  {key}: {{{_text(name)}: {_list(values)}}}  # {why}"
    if read_settings.port:
        why = "the audit compares attacks with normal rows on their port"
        yield f"  port: {_text(read_settings.port)}  # {why}"
    if read_settings.groups:
        yield f"  groups: {_list(read_settings.groups)}  # rows that share these are not independent"
    if read_settings.time:
        time = _list(read_settings.time) if read_settings.time[1:] else _text(read_settings.time[0])
        yield f"  time: {time}  # nor are those of one episode"
    if guess.drop:
        yield "  drop:"
        yield from (f"    - {_text(name)}  # {_comment(why)}" for name, why in guess.drop.items())
    header = set(map(read_settings.format.rename, guess.sources[0].header))
    for name, why in read_settings.format.leaks.items():
        if name in header:
            yield f"  # {_text(name)} is left out: {_comment(why)}."
    if guess.giveaways:
        yield "  # Each of these nearly gives the label alone. Drop any that is no measurement:"
        yield "  #   " + ", ".join(f"{_text(n)} ({own:.0%})" for n, own in guess.giveaways.items())


def _split(files: list[str]) -> tuple[list[str], list[str]]:
    """Training and test files. Names with `test` are held out only if another has `train`."""
    words = {
        file: set(re.findall("[a-z]+", re.sub("(?=T[er])", " ", Path(file).name).lower()))
        for file in files
    }
    trains = [file for file in files if words[file] & {"train", "training"}]
    tests = [f for f in files if trains and f not in trains and words[f] & {"test", "testing"}]
    return [file for file in files if file not in tests], tests


def _name(files: list[str], test_files: list[str], prefix: str = "") -> str:
    """A name that other files would not get, since a run replaces the results of the same name."""
    paths = [Path(file).resolve() for file in files + test_files]
    name = re.sub(r"[\W_]+", "-", (prefix + _stem(paths)).lower()).strip("-") or "study"
    taken = (name, *(f"{name}-{number}" for number in range(2, 1000)))
    return _text(next(own for own in taken if _inputs_of(own) in (None, set(paths))))


def _stem(paths: list[Path]) -> str:
    stems = [re.sub(_SUFFIXES, "", path.name, flags=re.IGNORECASE) for path in paths]
    if len(paths) == 1:
        return stems[0]
    if set(paths[0].parent.glob(f"*{paths[0].suffix}")) <= set(paths):
        return paths[0].parent.name
    return f"{stems[0][:40]} to {stems[-1][:40]}"


def _inputs_of(name: str) -> set[Path] | None:
    with suppress(OSError, ValueError, KeyError):
        run = json.loads(Path("results", name, "run.json").read_bytes())
        return {Path(own["file"]).resolve() for own in run["inputs"]}
    return None


def _list(items: Sequence[str]) -> str:
    return f"[{', '.join(map(_text, items))}]"


def _comment(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _text(text: str) -> str:
    """Quoted, unless it is a plain word to every reader of YAML."""
    plain = re.fullmatch(r"[A-Za-z/][\w/.+ -]*\w", text) and yaml.safe_load(text) == text
    return (
        text
        if plain
        else yaml.safe_dump(text, default_style='"', allow_unicode=True, width=10**9).strip()
    )
