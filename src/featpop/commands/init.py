"""The command `featpop init`, which writes a commented config for the user's files.

The guesses come from `featpop.guess`. This module writes them as YAML line by line, since a YAML
library would not write the comments.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from featpop.config import Evaluation, find_files
from featpop.data.ingest.layout import ReadSettings
from featpop.errors import InputError
from featpop.guess.formats import common_format
from featpop.guess.roles import Role
from featpop.guess.study import Guess, guess_study
from featpop.io.formats import load_format
from featpop.io.labels.incidents import Incidents
from featpop.io.source import Dialect, Source
from featpop.phrases import count
from featpop.studies.benchmark.settings import Benchmark

_DATA_SUFFIXES = (
    r"(\.(csv|tsv|txt|data|log|labeled|jsonl?|arff|parquet|xml|xlsx?|ods|binetflow"
    r"|pcap|pcapng|cap|gz|bz2|xz|zst|zip))+$"
)
"""Matches the suffixes at the end of a data file's name, such as `.csv.gz`."""

FIRST_LOOK = """\
# A first look. For the whole grid, with the paper's five classifiers, delete from here on.
evaluation:
  repeats: 1
popularity:
  classifiers: [lightgbm]
  protocols: [nested]
  draws: 3
"""
"""The end of a config for a single study, which makes its first run a short one."""


@dataclass(frozen=True)
class InitOptions:
    """What the user has stated on the command line. Whatever is None is guessed or left out."""

    format: str | None = None
    """The name of a built-in format, or the path of a format's YAML file."""
    label: str | None = None
    """The label column."""
    normal: Sequence[str] | None = None
    """The labels of the normal rows."""
    dialect: Dialect = field(default_factory=Dialect)
    incidents: str | None = None
    """The path of a list of incidents, which labels files that have no labels."""
    time: Sequence[str] | None = None
    """The column of a flow's start, and optionally that of its end."""
    timezone: str | None = None
    """The zone of those times that name none."""


def config_text(patterns: Sequence[str], **options: Any) -> str:
    """Return a config for the files that match the patterns, with a comment on each guess.

    `options` are the fields of `InitOptions`. Any warnings stand at the top of the config, and are
    printed to standard error too.
    """
    files, test_files = _split_off_test_files(find_files("init", patterns))
    init_options = InitOptions(**options)
    guess = _guess_and_warn(files, test_files, init_options)
    lines = [
        *_warning_lines(guess),
        _name_line(files + test_files),
        "data:",
        *_data_lines(guess, files, test_files, init_options),
        *_dataset_lines(guess),
        *_role_lines(guess),
        FIRST_LOOK,
    ]
    return "\n".join(lines)


def networks_text(patterns: Sequence[str], **options: Any) -> str:
    """Return a config for the study `transfer`, in which each pattern's files are one network.

    `options` are the fields of `InitOptions`, and apply to every network.
    """
    if len(patterns) < 2:
        raise InputError(
            "--networks compares two or more networks. Give one file, or one quoted pattern, for"
            " each of them."
        )
    lines = [
        _name_line(find_files("init", patterns), prefix="transfer "),
        "studies: [transfer]",
        "networks:  # each label that is not normal is an attack",
        *_network_lines(patterns, InitOptions(**options), with_datasets=False),
    ]
    return "\n".join(lines) + "\n"


def benchmark_text(patterns: Sequence[str], **options: Any) -> str:
    """Return a config for the study `benchmark`, in which each pattern's files are one network.

    `options` are the fields of `InitOptions`, and apply to every network.
    """
    settings = Benchmark()
    lines = [
        _name_line(find_files("init", patterns), prefix="benchmark "),
        "studies: [benchmark]",
        "networks:",
        *_network_lines(patterns, InitOptions(**options), with_datasets=True),
        "evaluation:",
        "  repeats: 1  # the tests count networks, so further repeats add little",
        "benchmark:",
        "  # Add your own as {name: mine, function: my_rankers.spread}.",
        f"  selectors: {_yaml_list(list(map(str, settings.selectors)))}",
        f"  sizes: {settings.sizes}",
        f"  classifiers: {_yaml_list(list(map(str, settings.classifiers)))}",
    ]
    return "\n".join(lines) + "\n"


def _network_lines(
    patterns: Sequence[str], init_options: InitOptions, with_datasets: bool
) -> Iterator[str]:
    """Yield the indented content of the section `networks`, with a network for each pattern."""
    name_counts: Counter[str] = Counter()
    for pattern in patterns:
        files = find_files("init", [pattern])
        guess = _guess_and_warn(files, [], init_options)
        name = _name_for_files([Path(file).resolve() for file in files])
        name_counts[name] += 1
        if name_counts[name] > 1:
            name = f"{name} {name_counts[name]}"
        network_lines = [
            f"{_yaml_text(name)}:",
            *_warning_lines(guess),
            *_data_lines(guess, files, [], init_options),
            *(f"  {line}" for line in _dataset_lines(guess) if with_datasets),
            *_role_lines(guess),
        ]
        yield from (f"  {line}" for line in network_lines)


def _split_off_test_files(files: list[str]) -> tuple[list[str], list[str]]:
    """Return the training files and the test files, as their names tell them apart.

    A file with `test` in its name is held out only if another has `train` in its name.

    >>> _split_off_test_files(["KDDTrain+.txt", "KDDTest+.txt"])
    (['KDDTrain+.txt'], ['KDDTest+.txt'])
    >>> _split_off_test_files(["monday.csv", "test.csv"])
    (['monday.csv', 'test.csv'], [])
    """
    named_train = [file for file in files if _words_in_name(file) & {"train", "training"}]
    if not named_train:
        return files, []
    test_files = [
        file
        for file in files
        if file not in named_train and _words_in_name(file) & {"test", "testing"}
    ]
    return [file for file in files if file not in test_files], test_files


def _words_in_name(file: str) -> set[str]:
    """Return the words of a file's name in lower case. `Te` and `Tr` always start a new word."""
    spaced_name = re.sub("(?=T[er])", " ", Path(file).name)
    return set(re.findall("[a-z]+", spaced_name.lower()))


def _guess_and_warn(files: list[str], test_files: list[str], options: InitOptions) -> Guess:
    """Guess what the options leave unsaid, and print warnings to standard error."""
    file_format = load_format(options.format or common_format(files + test_files, options.dialect))
    if file_format.container == "capture":
        raise InputError(
            "The format pcap is only for the study UIAD, and config/uiad.yaml shows how to set that"
            " up. To study a capture's flows, leave out --format."
        )
    if options.incidents and options.label:
        raise InputError("--incidents supplies the labels, so leave out --label.")
    if options.timezone and not options.incidents:
        raise InputError("--timezone applies only to --incidents. Pass both, or neither.")
    incidents = Incidents(Path(options.incidents), options.timezone) if options.incidents else None
    min_rows_per_attack = 2 * Evaluation().folds
    guess = guess_study(
        list(map(Path, files)),
        file_format,
        options.dialect,
        options.label,
        options.normal,
        min_rows_per_attack,
        incidents,
        options.time,
    )
    for warning in guess.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    return guess


def _warning_lines(guess: Guess) -> list[str]:
    """Return each warning as a comment."""
    return [f"# {_comment_text(warning)}" for warning in guess.warnings]


def _data_lines(
    guess: Guess, files: list[str], test_files: list[str], options: InitOptions
) -> Iterator[str]:
    """Yield the indented content of the section `data`, which is also that of one network."""
    read_settings = guess.read_settings
    yield f"  format: {_yaml_text(read_settings.format.name)}"
    yield "  files:"
    for file in files:
        yield f"    - {_yaml_text(file)}"
    if test_files:
        yield "  test_files:  # held out, by their names"
        for file in test_files:
            yield f"    - {_yaml_text(file)}"
    test_sources = [read_settings.open(Path(file)) for file in test_files]
    yield from _dialect_lines([*guess.sources, *test_sources], options.dialect)
    yield from _label_lines(guess, options)
    yield from _normal_lines(guess)
    yield from _context_lines(read_settings)
    yield from _excluded_column_lines(guess)


def _dialect_lines(sources: Sequence[Source], user_dialect: Dialect) -> Iterator[str]:
    """Yield each key of the dialect that the user has set, or on which the files agree.

    A file in ASCII fits any encoding, and one without decimals fits any decimal mark.
    """
    file_dialects = [source.dialect().model_dump(exclude_none=True) for source in sources]
    all_are_text = all(file_dialects)
    for key, user_value in user_dialect:
        guesses = {dialect[key] for dialect in file_dialects if key in dialect}
        if key == "encoding" and not guesses and all_are_text:
            guesses = {"utf-8"}
        if user_value:
            yield f"  {key}: {_yaml_text(user_value)}"
        elif len(guesses) == 1:
            yield f"  {key}: {_yaml_text(guesses.pop())}  # a guess"


def _label_lines(guess: Guess, options: InitOptions) -> Iterator[str]:
    """Yield the keys that say where the labels come from: a column, or a list of incidents."""
    if not options.incidents:
        yield f"  label: {_yaml_text(str(guess.read_settings.label))}"
        return
    yield f"  incidents: {_yaml_text(options.incidents)}  # a flow that overlaps one gets its label"
    if options.timezone:
        yield f"  timezone: {_yaml_text(options.timezone)}"


def _normal_lines(guess: Guess) -> Iterator[str]:
    """Yield the keys that say which rows are normal, and which are neither normal nor attacks."""
    read_settings = guess.read_settings
    n_normal_rows = sum(guess.rows[label] for label in read_settings.normal)
    if n_normal_rows:
        comment = f"{n_normal_rows:,} rows"
    else:
        comment = "each class against the rest; if one is normal, pass --normal"
    yield f"  normal: {_yaml_list(read_settings.normal)}  # {comment}"
    for key, comment in (
        ("normal_where", "these rows are normal, whatever their label"),
        ("background_where", "these are neither normal nor attacks, and are left out"),
    ):
        for column, values in getattr(read_settings, key).items():
            yield f"  {key}: {{{_yaml_text(column)}: {_yaml_list(values)}}}  # {comment}"


def _context_lines(read_settings: ReadSettings) -> Iterator[str]:
    """Yield the keys that name the columns of a row's port, group and time."""
    if read_settings.port:
        comment = "the audit compares attacks with normal rows on their port"
        yield f"  port: {_yaml_text(read_settings.port)}  # {comment}"
    if read_settings.groups:
        comment = "rows that share these are not independent"
        yield f"  groups: {_yaml_list(read_settings.groups)}  # {comment}"
    if time_columns := read_settings.time:
        value = _yaml_list(time_columns) if len(time_columns) > 1 else _yaml_text(time_columns[0])
        yield f"  time: {value}  # nor are those of one episode"


def _excluded_column_lines(guess: Guess) -> Iterator[str]:
    """Yield the key `drop`, and comments on the columns that leak or nearly give away the label."""
    if guess.read_settings.drop:
        yield "  drop:"
        for column in guess.read_settings.drop:
            role = guess.roles[column]
            comment = role.reason if role.role == Role.UNUSED else f"{role.role}: {role.reason}"
            yield f"    - {_yaml_text(column)}  # {_comment_text(comment)}"
    file_format = guess.read_settings.format
    file_columns = set(map(file_format.rename, guess.sources[0].header))
    for column, reason in file_format.leaks.items():
        if column in file_columns:
            yield f"  # {_yaml_text(column)} is left out: {_comment_text(reason)}."
    if guess.giveaways:
        giveaways = [
            f"{_yaml_text(column)} ({accuracy:.0%})" for column, accuracy in guess.giveaways.items()
        ]
        yield "  # Each of these nearly gives the label alone. Drop any that is no measurement:"
        yield "  #   " + ", ".join(giveaways)


def _dataset_lines(guess: Guess) -> Iterator[str]:
    """Yield the section `datasets`. An attack that cannot be studied is commented out."""
    yield "datasets:  # name: attack labels"
    for name, attack in guess.datasets.items():
        entry = f"{_yaml_text(name)}: {_yaml_list(attack.labels)}  # {count(attack.rows, 'row')}"
        yield f"  # {entry}{attack.objection}" if attack.objection else f"  {entry}"


def _role_lines(guess: Guess) -> Iterator[str]:
    """Yield the table of column roles as comments. The features come last, those in doubt first."""
    order = list(Role)
    columns = sorted(
        guess.roles.items(), key=lambda item: (order.index(item[1].role), not item[1].in_doubt)
    )
    rows = [("Column", "Role", "Reason")]
    for name, column in columns:
        reason = f"in doubt: {column.reason}" if column.in_doubt else column.reason
        rows.append((name, column.role, reason))
    width = min(max(len(name) for name, _, _ in rows), 40)
    yield "#"
    for name, role, reason in rows:
        yield _comment_text(f"# {name:{width}}  {role:11}  {reason}")
    yield "#"


def _name_line(files: list[str], prefix: str = "") -> str:
    """Return the config's line `name`, with a name that no run on other files has taken.

    A run replaces the results of the same name, so a name that is taken gets a number.
    """
    paths = [Path(file).resolve() for file in files]
    words = (prefix + _name_for_files(paths)).lower()
    base_name = re.sub(r"[\W_]+", "-", words).strip("-") or "study"
    choices = [base_name, *(f"{base_name}-{number}" for number in range(2, 1000))]
    name = next(choice for choice in choices if _inputs_of_run(choice) in (None, set(paths)))
    return f"name: {_yaml_text(name)}  # results go to results/<name>/"


def _name_for_files(paths: list[Path]) -> str:
    """Return a name for some files: the one file's, their folder's, or the first and last file's.

    The folder's name is taken if they include all its files that have the first one's suffix.
    """
    stems = [re.sub(_DATA_SUFFIXES, "", path.name, flags=re.IGNORECASE) for path in paths]
    if len(paths) == 1:
        return stems[0]
    folder = paths[0].parent
    if set(folder.glob(f"*{paths[0].suffix}")) <= set(paths):
        return folder.name
    return f"{stems[0][:40]} to {stems[-1][:40]}"


def _inputs_of_run(name: str) -> set[Path] | None:
    """Return the input files of the finished run of this name, or None if there is no such run."""
    with suppress(OSError, ValueError, KeyError):
        run = json.loads(Path("results", name, "run.json").read_bytes())
        return {Path(entry["file"]).resolve() for entry in run["inputs"]}
    return None


def _yaml_list(items: Sequence[str]) -> str:
    """Return some texts as a YAML list on one line."""
    return f"[{', '.join(map(_yaml_text, items))}]"


def _yaml_text(text: str) -> str:
    """Return a text as a YAML value, in quotes unless every reader of YAML takes it for text.

    >>> print(_yaml_text("SQL Injection"), _yaml_text("no"), _yaml_text("80"))
    SQL Injection "no" "80"
    """
    if re.fullmatch(r"[A-Za-z/][\w/.+ -]*\w", text) and yaml.safe_load(text) == text:
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=10**9).strip()


def _comment_text(text: str) -> str:
    """Replace line breaks and other unprintable characters, which would break a YAML comment."""
    return "".join(character if character.isprintable() else " " for character in text)
