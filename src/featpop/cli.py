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


def main() -> None:
    """Run the subcommand that the command line names, and then end the process."""
    collect_garbage_less_often()
    # The options of `run` are Snakemake's, so argparse must not see them.
    wants_help = "-h" in sys.argv or "--help" in sys.argv
    starts_run = sys.argv[1:2] == ["run"] and not wants_help
    options = _build_parser().parse_args(["run"] if starts_run else None)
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


def _build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="featpop", description="Find the few features that detect many kinds of attack."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser(
        "run",
        usage="featpop run [CONFIG] [snakemake options]",
        help="run a config's studies; with no config, the demo",
        description=run.HELP,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    init = commands.add_parser("init", help="print a commented config for these files")
    _add_init_options(init)
    flows = commands.add_parser("flows", help="print a capture's flows as CSV")
    flows.add_argument("capture", type=Path, metavar="CAPTURE", help="pcap or pcapng")
    rule = commands.add_parser("rule", help="print a detector's rule, which a person can read")
    _add_rule_options(rule)
    detect = commands.add_parser(
        "detect",
        help="print a verdict for every row of a file, as CSV",
        description="Print each row's number, score, verdict and, where known, attack type as CSV.",
    )
    _add_detect_options(detect)
    adapt = commands.add_parser(
        "adapt",
        help="make a detector for your own network, from its normal traffic",
        description="Train a detector on your network's normal rows and a study's attacks.",
    )
    _add_adapt_options(adapt)
    commands.add_parser("schema", help="print the config's JSON schema")
    return parser


def _add_init_options(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--label", help="the label column")
    parser.add_argument(
        "--normal", action="append", help="a normal label; repeat it for more, or give '' for none"
    )
    parser.add_argument("--format", help="a built-in format, or the YAML file of your own")
    study = parser.add_mutually_exclusive_group()
    study.add_argument(
        "--networks",
        action="store_true",
        help="each FILE, or quoted pattern, is a network; test a detector on each in turn",
    )
    study.add_argument(
        "--benchmark",
        action="store_true",
        help="each FILE, or quoted pattern, is a network; compare selectors on all of them",
    )
    parser.add_argument(
        "--incidents",
        metavar="FILE",
        help="a CSV of start, end and label, for files without labels",
    )
    parser.add_argument(
        "--time", type=_split_names, metavar="START[,END]", help="the columns of a flow's times"
    )
    parser.add_argument(
        "--timezone", type=_parse_timezone, metavar="ZONE", help="of times that name none"
    )
    _add_dialect_options(parser)


def _add_rule_options(parser: ArgumentParser) -> None:
    parser.add_argument("--sql", action="store_true", help="as a condition for a WHERE clause")
    parser.add_argument(
        "--dialect", metavar="NAME", help="as SQL for duckdb, postgres, ... (default: sqlite)"
    )
    parser.add_argument(
        "--columns", type=Path, metavar="FILE", help="as SQL, with this file's column names"
    )
    _add_model_argument(parser)


def _add_detect_options(parser: ArgumentParser) -> None:
    _add_model_argument(parser)
    parser.add_argument("file", type=Path, metavar="FILE", help="flows or a capture; - for a pipe")
    parser.add_argument(
        "--keep",
        type=_split_names,
        action="extend",
        default=[],
        metavar="COLUMN,...",
        help="print these columns too",
    )
    for flag, description in (
        ("--explain", "give the features that raised each alarm"),
        ("--json", "print JSON lines"),
        ("--alerts", "print alerts on the hosts with too many alarms, and no line for rows"),
        ("--rule", "judge by the detector's rule, and not by its model"),
    ):
        parser.add_argument(flag, action="store_true", help=description)
    _add_local_traffic_options(parser, purpose="to reset the threshold on", required=False)
    _add_dialect_options(parser)


def _add_adapt_options(parser: ArgumentParser) -> None:
    _add_model_argument(parser)
    _add_local_traffic_options(parser, purpose="to learn from", required=True)
    parser.add_argument(
        "--attacks", type=Path, metavar="FILE", help="local attack rows, if you have any"
    )
    parser.add_argument(
        "--output", type=Path, required=True, metavar="NEW", help="the new detector"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the random draws (default 0)")
    _add_dialect_options(parser)


def _add_model_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "model", type=Path, metavar="MODEL", help="results/<name>/<study>/detector.npz"
    )


def _add_local_traffic_options(parser: ArgumentParser, purpose: str, required: bool) -> None:
    """Add `--normal`, whose help ends in `purpose`, with `--false-alarms` and `--filtered`."""
    parser.add_argument(
        "--normal",
        type=Path,
        required=required,
        metavar="FILE",
        help=f"local normal traffic {purpose}",
    )
    parser.add_argument(
        "--false-alarms",
        type=_parse_share,
        metavar="RATE",
        help="the share of it to flag (default 0.01)",
    )
    parser.add_argument(
        "--filtered",
        action="store_true",
        help="FILE holds only rows that pass the study's data.where, and may lack its columns",
    )


def _add_dialect_options(parser: ArgumentParser) -> None:
    """Add the options that say how a table is written as text."""
    parser.add_argument("--encoding", help="such as cp1251, where a guess would be wrong")
    parser.add_argument("--delimiter", help="one character, or tab")
    parser.add_argument("--decimal", choices=".,", metavar="MARK", help="a dot or a comma")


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
    if not (options.alerts or options.normal):  # With these, times are read, which takes pandas.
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
