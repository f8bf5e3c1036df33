"""The `featpop` command."""

import argparse
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from featpop import __version__
from featpop.commands import run
from featpop.errors import InputError, exit_process

if TYPE_CHECKING:
    from featpop.io.source import Dialect


def main() -> None:
    parser = argparse.ArgumentParser(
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
    init.add_argument("files", nargs="+", metavar="FILE")
    init.add_argument("--label", help="the label column")
    init.add_argument(
        "--normal", action="append", help="a normal label; repeat it for more, or give '' for none"
    )
    init.add_argument("--format", help="a built-in format, or the YAML file of your own")
    init.add_argument(
        "--networks",
        action="store_true",
        help="each FILE, or quoted pattern, is a network to compare",
    )
    init.add_argument(
        "--incidents",
        metavar="FILE",
        help="a CSV of start, end and label, for files without labels",
    )
    init.add_argument(
        "--time", type=_names, metavar="START[,END]", help="the columns of a flow's times"
    )
    init.add_argument(
        "--timezone", type=_checked("zone"), metavar="ZONE", help="of times that name none"
    )
    flows = commands.add_parser("flows", help="print a capture's flows as CSV")
    flows.add_argument("capture", type=Path, metavar="CAPTURE", help="pcap or pcapng")
    rule = commands.add_parser("rule", help="print a detector's rule, which a person can read")
    rule.add_argument("--sql", action="store_true", help="as a condition for a WHERE clause")
    rule.add_argument(
        "--columns", type=Path, metavar="FILE", help="as SQL, with this file's column names"
    )
    detect = commands.add_parser(
        "detect",
        help="print a verdict for every row of a file, as CSV",
        description="Print each row's number, score, verdict and, where known, attack type as CSV.",
    )
    adapt = commands.add_parser(
        "adapt",
        help="make a detector for your own network, from its normal traffic",
        description="Train a detector on your network's normal rows and a study's attacks.",
    )
    for command in (detect, adapt, rule):
        command.add_argument(
            "model", type=Path, metavar="MODEL", help="results/<name>/<study>/detector.npz"
        )
    detect.add_argument("file", type=Path, metavar="FILE", help="flows or a capture; - for a pipe")
    detect.add_argument(
        "--keep",
        type=_names,
        action="extend",
        default=[],
        metavar="COLUMN,...",
        help="print these columns too",
    )
    for option, what in (
        ("--explain", "give the features that raised each alarm"),
        ("--json", "print JSON lines"),
        ("--alerts", "print one line for each host's burst of alarms, and none for rows"),
        ("--rule", "judge by the detector's rule, and not by its model"),
    ):
        detect.add_argument(option, action="store_true", help=what)
    for command, use in ((detect, "to reset the threshold on"), (adapt, "to learn from")):
        command.add_argument(
            "--normal",
            type=Path,
            required=command is adapt,
            metavar="FILE",
            help=f"local normal traffic {use}",
        )
        command.add_argument(
            "--false-alarms",
            type=_checked("share"),
            metavar="RATE",
            help="the share of it to flag (default 0.01)",
        )
        command.add_argument(
            "--filtered",
            action="store_true",
            help="FILE holds only rows that pass the study's data.where, and may lack its columns",
        )
    adapt.add_argument(
        "--attacks", type=Path, metavar="FILE", help="local attack rows, if you have any"
    )
    adapt.add_argument("--output", type=Path, required=True, metavar="NEW", help="the new detector")
    adapt.add_argument("--seed", type=int, default=0, help="of the random draws (default 0)")
    for command in (init, detect, adapt):
        command.add_argument("--encoding", help="such as cp1251, where a guess would be wrong")
        command.add_argument("--delimiter", help="one character, or tab")
        command.add_argument("--decimal", choices=".,", metavar="MARK", help="a dot or a comma")
    commands.add_parser("schema", help="print the config's JSON schema")
    # Snakemake's options pass through untouched.
    is_run = sys.argv[1:2] == ["run"] and not {"-h", "--help"} & set(sys.argv)
    options = parser.parse_args(["run"] if is_run else None)
    try:
        match options.command:
            case "run":
                run.run(sys.argv[2:])
            case "init":
                from featpop.commands.init import config_text, networks_text

                keys = ("format", "label", "normal", "incidents", "time", "timezone")
                given = {key: getattr(options, key) for key in keys}
                write = networks_text if options.networks else config_text
                text = write(options.files, dialect=_dialect(options), **given)
                sys.stdout.buffer.write(text.encode())  # UTF-8, whatever the locale
            case "flows":
                from featpop.commands.flows import print_flows

                # On Ctrl-C, NFStream would pass off the flows so far as all.
                for number in (signal.SIGINT, signal.SIGPIPE):
                    signal.signal(number, signal.SIG_DFL)
                print_flows(options.capture, sys.stdout.buffer)
            case "rule":
                from featpop.commands.rule import rule_text

                text = rule_text(options.model, options.sql or options.columns, options.columns)
                sys.stdout.buffer.write(text.encode())
            case "detect":
                _detect(options)
            case "adapt":
                from featpop.commands.adapt import adapt as adapted

                signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # for `| head`
                names = ("model", "normal", "output", "attacks", "false_alarms", "filtered", "seed")
                adapted(**{key: getattr(options, key) for key in names}, dialect=_dialect(options))
            case "schema":
                _schema()
    except (InputError, OSError) as error:
        exit_process(str(error))
    exit_process()


def _checked(name: str) -> Callable[[str], Any]:
    """An option's type: this function of `featpop.settings`, which is slow to import."""

    def checked(text: str) -> Any:
        from featpop import settings

        try:
            return getattr(settings, name)(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return checked


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _dialect(options: argparse.Namespace) -> "Dialect":
    from featpop.io.source import Dialect
    from featpop.yamlfile import validated

    return validated(Dialect, {key: getattr(options, key) for key in Dialect.model_fields}, "--")


def _detect(options: argparse.Namespace) -> None:
    from featpop.commands.detect import detect
    from featpop.commands.printer import Output

    flags = options.explain, options.json, options.alerts, options.rule
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # for `| head`
    with open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False) as out:
        detect(
            options.model,
            options.file,
            out,
            normal=options.normal,
            false_alarms=options.false_alarms,
            filtered=options.filtered,
            dialect=_dialect(options),
            output=Output(list(dict.fromkeys(options.keep)), *flags),
        )


def _schema() -> None:
    import json

    from featpop.config import Config

    print(json.dumps(Config.model_json_schema(), indent=2))
