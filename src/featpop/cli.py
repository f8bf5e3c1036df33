"""The `featpop` command: its options, and the dispatch to each subcommand.

A subcommand's libraries are imported only when it runs, so that the command starts quickly.
"""

import argparse
import signal
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from featpop import __version__
from featpop.commands import run
from featpop.errors import InputError, exit_process
from featpop.garbage import collect_garbage_less_often

if TYPE_CHECKING:
    from featpop.io.source import Dialect

    Commands = argparse._SubParsersAction[ArgumentParser]


def main() -> None:
    """Run the subcommand that the command line names, and then end the process."""
    collect_garbage_less_often()
    arguments = sys.argv[1:]
    if arguments[:1] == ["run"]:  # Its options are Snakemake's, so argparse must not see them.
        wants_help = "-h" in arguments or "--help" in arguments
        arguments = ["run", "--help"] if wants_help else ["run"]
    options = build_parser().parse_args(arguments)
    try:
        match options.command:
            case "run":
                run.run(sys.argv[2:])
            case "init":
                _init(options)
            case "flows":
                _flows(options)
            case "rule":
                _rule(options)
            case "detect":
                _detect(options)
            case "adapt":
                _adapt(options)
            case "schema":
                _schema()
    except (InputError, OSError) as error:
        exit_process(str(error))
    exit_process()


def build_parser() -> ArgumentParser:
    """Return the parser of the command line, whose help texts also make up `docs/commands.md`."""
    parser = ArgumentParser(
        prog="featpop", description="Find the few features that detect many kinds of attack."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for add_command in (
        _add_run,
        _add_init,
        _add_flows,
        _add_rule,
        _add_detect,
        _add_adapt,
        _add_schema,
    ):
        add_command(commands)
    return parser


def _add_run(commands: "Commands") -> None:
    """Add `run`. Its arguments are declared only for the help, because Snakemake parses them."""
    parser = commands.add_parser(
        "run",
        usage="featpop run [CONFIG] [snakemake options]",
        help="run the studies of a config, or the demo",
        description="Run the studies of a config, and write their results to `results/<name>/`."
        " Jobs that have already finished do not run again. All options are passed to Snakemake,"
        " so you can use any of its options. Those listed here are the ones that most users need.",
    )
    parser.add_argument(
        "config_file",
        nargs="?",
        metavar="CONFIG",
        help="The YAML config, which must come before the options. Without it, the demo runs. The"
        " configs that come with featpop, such as `config/ids2018.yaml`, are found from any"
        " working directory.",
    )
    parser.add_argument(
        "--cores", metavar="N", help="Use N cores. By default, a local run uses all cores."
    )
    parser.add_argument(
        "-n", action="store_true", help="List the jobs that would run, without running them."
    )
    parser.add_argument(
        "--config",
        nargs="+",
        metavar="KEY=VALUE",
        help='Override keys of the config, as in `--config seed=1 "evaluation={repeats: 2}"`.',
    )
    parser.add_argument(
        "--resources",
        metavar="mem_mb=N",
        help="Limit the memory that all running jobs may reserve together to N megabytes.",
    )
    parser.add_argument(
        "--profile",
        metavar="FOLDER",
        help="Use a Snakemake profile. `--profile profiles/slurm` submits the jobs to SLURM. That"
        " profile comes with featpop, and is found from any working directory.",
    )
    parser.add_argument(
        "--unlock",
        action="store_true",
        help="Remove the lock that a crashed run has left behind, so that you can run again.",
    )
    parser.add_argument(
        "--verbose",
        action="store_true",
        help="Show Snakemake's own output in place of featpop's short progress display.",
    )


def _add_init(commands: "Commands") -> None:
    parser = commands.add_parser(
        "init",
        help="print a config for your data files",
        description="Read your data files, and print a commented config for them. The command"
        " guesses the format, the label column, the normal labels and the columns to exclude. Use"
        " the options where it asks for one, or where it guesses wrongly.",
    )
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="The data files, as paths or quoted glob patterns."
    )
    parser.add_argument("--label", metavar="COLUMN", help="The column that holds each row's label.")
    parser.add_argument(
        "--normal",
        action="append",
        metavar="LABEL",
        help="A label of normal traffic. Repeat the option for several labels. If the data has no"
        " normal class, give `--normal ''`.",
    )
    parser.add_argument(
        "--format",
        help="The name of a built-in format, or the path of a YAML file that describes your own.",
    )
    study = parser.add_mutually_exclusive_group()
    study.add_argument(
        "--networks",
        action="store_true",
        help="Write a config for the study `transfer`, which tests how a detector carries over to"
        " another network. Each FILE, or quoted pattern, is then one network.",
    )
    study.add_argument(
        "--benchmark",
        action="store_true",
        help="Write a config for the study `benchmark`, which compares feature selectors. Each"
        " FILE, or quoted pattern, is then one network. This cannot be combined with `--networks`.",
    )
    parser.add_argument(
        "--incidents",
        metavar="FILE",
        help="A CSV file of incidents, for data that has no labels. Its columns `start`, `end`"
        " and `label` say when each attack took place.",
    )
    parser.add_argument(
        "--time",
        type=_split_names,
        metavar="START[,END]",
        help="The column of each row's start time, and optionally that of its end time.",
    )
    parser.add_argument(
        "--timezone",
        type=_parse_timezone,
        metavar="ZONE",
        help="The time zone, such as `Europe/Paris`, of any time that is written without one."
        " This option needs `--incidents`.",
    )
    _add_dialect_options(parser)


def _add_flows(commands: "Commands") -> None:
    parser = commands.add_parser(
        "flows",
        help="convert a packet capture to flows",
        description="Group the packets of a capture into flows, and print the flows as CSV. This"
        " needs the package NFStream, which featpop's extra `flows` installs.",
    )
    parser.add_argument(
        "capture",
        type=Path,
        metavar="CAPTURE",
        help="The packet capture, as a pcap or pcapng file.",
    )


def _add_rule(commands: "Commands") -> None:
    parser = commands.add_parser(
        "rule",
        help="print a detector's rule, in words or as SQL",
        description="Print a detector's rule, in words or as SQL. The rule is a short list of"
        " conditions on the features, which can flag rows in place of the detector's model. Only"
        " the study `popularity` saves one.",
    )
    parser.add_argument(
        "--sql",
        action="store_true",
        help="Print the rule as a condition for an SQL `WHERE` clause.",
    )
    parser.add_argument(
        "--dialect",
        metavar="NAME",
        help="Write the SQL for this database, such as `duckdb` or `postgres`. The default is"
        " `sqlite`. This option implies `--sql`.",
    )
    parser.add_argument(
        "--columns",
        type=Path,
        metavar="FILE",
        help="Spell the column names in the SQL as this data file does. By default, they are"
        " spelled as in the first training file. This option implies `--sql`.",
    )
    _add_model_argument(parser)


def _add_detect(commands: "Commands") -> None:
    parser = commands.add_parser(
        "detect",
        help="apply a saved detector to new traffic",
        description="Apply a saved detector to new traffic. For each row, print its number, its"
        " score, its verdict and, where known, the type of attack as CSV. Totals and warnings go"
        " to standard error.",
    )
    _add_model_argument(parser)
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help="The traffic to examine: a file of flows, a packet capture or a named pipe. Give `-`"
        " to read standard input.",
    )
    parser.add_argument(
        "--keep",
        type=_split_names,
        action="extend",
        default=[],
        metavar="COLUMN,...",
        help="Copy these columns of the input to the output.",
    )
    parser.add_argument(
        "--explain",
        action="store_true",
        help="For each flagged row, name up to three features that raised its score.",
    )
    parser.add_argument(
        "--json", action="store_true", help="Print one JSON object per line in place of CSV."
    )
    parser.add_argument(
        "--alerts",
        action="store_true",
        help="Print alerts in place of a verdict for each row. An alert names a host that has"
        " more flagged rows than false alarms can explain.",
    )
    parser.add_argument(
        "--rule",
        action="store_true",
        help="Flag rows with the detector's readable rule in place of its model. This cannot be"
        " combined with `--normal` or `--explain`.",
    )
    _add_local_traffic_options(
        parser, purpose="on which to set a new threshold for this call", required=False
    )
    _add_dialect_options(parser)


def _add_adapt(commands: "Commands") -> None:
    parser = commands.add_parser(
        "adapt",
        help="train a detector for your own network, from its normal traffic",
        description="Train a new detector for your own network, from your normal traffic and the"
        " attacks of a study. MODEL must come from the study `popularity` or `transfer`, and that"
        " study's file `detector.attacks.npz` must be in the same folder.",
    )
    _add_model_argument(parser)
    _add_local_traffic_options(parser, purpose="on which to train the detector", required=True)
    parser.add_argument(
        "--attacks",
        type=Path,
        metavar="FILE",
        help="A file of attacks on your network, if you have any, to train on as well. If the"
        " file has labels, only its attack rows are used.",
    )
    parser.add_argument(
        "--output",
        type=Path,
        required=True,
        metavar="NEW",
        help="The file in which to save the new detector. An existing file is replaced only if it"
        " is a detector or is empty.",
    )
    parser.add_argument(
        "--seed",
        type=int,
        default=0,
        metavar="N",
        help="The seed of all random choices in training. The default is %(default)s.",
    )
    _add_dialect_options(parser)


def _add_schema(commands: "Commands") -> None:
    commands.add_parser(
        "schema",
        help="print the JSON schema of a config",
        description="Print the JSON schema of a config, which describes every key. An editor can"
        " use it to complete and check your configs.",
    )


def _add_model_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "model",
        type=Path,
        metavar="MODEL",
        help="The file of a saved detector, such as `results/demo/popularity/detector.npz`.",
    )


def _add_local_traffic_options(parser: ArgumentParser, purpose: str, required: bool) -> None:
    """Add `--normal`, whose help states its `purpose`, with `--false-alarms` and `--filtered`."""
    parser.add_argument(
        "--normal",
        type=Path,
        required=required,
        metavar="FILE",
        help=f"A file of your network's normal traffic, {purpose}. If the file has labels, only its"
        " normal rows are used.",
    )
    parser.add_argument(
        "--false-alarms",
        type=_parse_share,
        metavar="RATE",
        help="The share of the rows of `--normal` that the detector may flag, such as `0.001` or"
        " `0.1%%`. The default is 1%%.",
    )
    parser.add_argument(
        "--filtered",
        action="store_true",
        help="Declare that your files hold only rows that pass the study's filter `data.where`."
        " The files may then lack the columns that the filter tests.",
    )


def _add_dialect_options(parser: ArgumentParser) -> None:
    """Add the options that say how a table is written as text."""
    parser.add_argument(
        "--encoding",
        metavar="NAME",
        help="The text encoding of the input, such as `cp1251`. By default, it is guessed.",
    )
    parser.add_argument(
        "--delimiter",
        metavar="CHARACTER",
        help="The character that separates the input's columns, or the word `tab`. By default, it"
        " is guessed.",
    )
    parser.add_argument(
        "--decimal",
        choices=".,",
        metavar="MARK",
        help="The decimal mark of the input, which is `.` or `,`. By default, it is guessed.",
    )


def _parse_timezone(text: str) -> str:
    from featpop.settings import check_timezone

    try:
        return check_timezone(text)
    except ValueError as error:  # argparse would replace the message of a plain ValueError.
        raise argparse.ArgumentTypeError(str(error)) from None


def _parse_share(text: str) -> float:
    from featpop.settings import parse_share

    try:
        return parse_share(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _split_names(text: str) -> list[str]:
    """Return the names in a comma-separated list, omitting blank ones."""
    return [name.strip() for name in text.split(",") if name.strip()]


def _dialect(options: Namespace) -> "Dialect":
    """Return the dialect that `--encoding`, `--delimiter` and `--decimal` describe."""
    from featpop.io.source import Dialect
    from featpop.yamlfile import validated

    values = {key: getattr(options, key) for key in Dialect.model_fields}
    return validated(Dialect, values, "--")


def _init(options: Namespace) -> None:
    """Print a commented config for the files."""
    from featpop.commands.init import benchmark_text, config_text, networks_text

    make_text = networks_text if options.networks else config_text
    if options.benchmark:
        make_text = benchmark_text
    text = make_text(
        options.files,
        dialect=_dialect(options),
        format=options.format,
        label=options.label,
        normal=options.normal,
        incidents=options.incidents,
        time=options.time,
        timezone=options.timezone,
    )
    _print_as_utf8(text)


def _flows(options: Namespace) -> None:
    """Print the flows of a packet capture as CSV."""
    from featpop.commands.flows import print_flows

    # Ctrl-C must end the process. NFStream would catch it, and present the flows so far as all.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _exit_quietly_on_closed_pipe()
    print_flows(options.capture, sys.stdout.buffer)


def _rule(options: Namespace) -> None:
    """Print a detector's rule, in words or as SQL."""
    _keep_arrow_from_importing_pandas()
    from featpop.commands.rule import rule_text

    as_sql = options.sql or options.columns is not None or options.dialect is not None
    _print_as_utf8(rule_text(options.model, as_sql, options.columns, options.dialect))


def _detect(options: Namespace) -> None:
    """Print a detector's verdicts or alerts for a file."""
    # pandas is needed to read times, as both these options do, and for some types of Parquet.
    is_text = options.file.suffix.lower() in (".csv", ".tsv", ".txt", ".log", ".json")
    if is_text and not (options.alerts or options.normal):
        _keep_arrow_from_importing_pandas()
    from featpop.commands.detect import detect
    from featpop.commands.printer import Output

    output = Output(
        keep=list(dict.fromkeys(options.keep)),
        explain=options.explain,
        json=options.json,
        alerts=options.alerts,
        rule=options.rule,
    )
    _exit_quietly_on_closed_pipe()
    with open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False) as stdout:
        detect(
            options.model,
            options.file,
            stdout,
            normal=options.normal,
            false_alarms=options.false_alarms,
            filtered=options.filtered,
            dialect=_dialect(options),
            output=output,
        )


def _adapt(options: Namespace) -> None:
    """Train and save a detector for the user's network."""
    from featpop.commands.adapt import adapt

    _exit_quietly_on_closed_pipe()
    adapt(
        model=options.model,
        normal=options.normal,
        output=options.output,
        attacks=options.attacks,
        false_alarms=options.false_alarms,
        filtered=options.filtered,
        seed=options.seed,
        dialect=_dialect(options),
    )


def _schema() -> None:
    """Print the config's JSON schema."""
    import json

    from featpop.config import Config

    print(json.dumps(Config.model_json_schema(), indent=2))


def _keep_arrow_from_importing_pandas() -> None:
    """Spare a command the import of pandas, which would take a third of its time on a small file.

    Arrow imports pandas when it makes its first array, to test whether the values come from
    pandas. If that import fails, Arrow tries again only when it is asked to convert to pandas.
    """
    import pyarrow

    class PandasRefuser:
        def find_spec(self, name: str, *_: object) -> None:
            if name == "pandas":
                raise ImportError

    sys.meta_path.insert(0, refuser := PandasRefuser())
    pyarrow.array([])
    sys.meta_path.remove(refuser)


def _print_as_utf8(text: str) -> None:
    """Write the text to standard output in UTF-8, whatever the locale."""
    sys.stdout.buffer.write(text.encode())


def _exit_quietly_on_closed_pipe() -> None:
    """Let the process end without an error message when a reader such as `head` stops reading."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
