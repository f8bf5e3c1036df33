"""The command `featpop run`, which starts Snakemake on the packaged workflow."""

import os
import sys
from itertools import pairwise
from pathlib import Path
from typing import NoReturn

from featpop.errors import InputError
from featpop.workflow import ROOT

_SHOWS_SNAKEMAKE_OUTPUT = (
    "-n",
    "--dry",
    "--verbose",
    "--logger",
    "--unlock",
    "--li",
    "-p",
    "--report",
    "--summ",
    "--touch",
    "--rulegraph",
    "--dag",
)
"""The starts of the options that ask for Snakemake's own output in place of featpop's short one."""

_CHOOSES_EXECUTION = ("--profile", "--executor", "--jobs", "-j")
"""The starts of the options with which the user decides where, or how many, jobs run."""


def run(options: list[str]) -> NoReturn:
    """Run the workflow, and exit with Snakemake's status.

    `options` are the words after `featpop run`: a config if there is one, and then Snakemake's
    options.
    """
    if options and not options[0].startswith("-"):
        config, *options = options
        # With --configfile, Snakemake would parse the config too, and give less helpful errors.
        os.environ["FEATPOP_CONFIG"] = os.path.abspath(here_or_packaged(config))
    options = _with_packaged_profiles(options)
    _refuse_misplaced_config(options)

    # The last value of an option counts, so the defaults come first and give way to the user's.
    snakefile = ["--snakefile", str(ROOT / "Snakefile")]
    sys.argv = ["snakemake", *_default_options(options), *snakefile, *options]
    try:
        import snakemake.cli

        snakemake.cli.main(sys.argv[1:])
    except KeyboardInterrupt:  # Once jobs are running, Snakemake handles this itself.
        sys.exit("Interrupted.")
    sys.exit()


def here_or_packaged(path: str) -> str:
    """Return the path of featpop's packaged copy if only that exists, and else the path itself."""
    packaged = ROOT / path
    return str(packaged) if packaged.exists() and not Path(path).exists() else path


def _with_packaged_profiles(options: list[str]) -> list[str]:
    """Return the options, with the packaged copy of a `--profile` that is not found here."""
    resolved_options = []
    for previous, option in pairwise(["", *options]):
        if option.startswith("--profile="):
            profile = option.removeprefix("--profile=")
            resolved_options.append(f"--profile={here_or_packaged(profile)}")
        elif previous == "--profile":
            resolved_options.append(here_or_packaged(option))
        else:
            resolved_options.append(option)
    return resolved_options


def _refuse_misplaced_config(options: list[str]) -> None:
    """Raise an error if a YAML file stands among the options without being the value of one."""
    for previous, option in pairwise(["", *options]):
        takes_file = previous.startswith("--") and (
            "profile" in previous or "configfile" in previous
        )
        is_value = (takes_file and "=" not in previous) or option.startswith("-")
        if option.endswith((".yaml", ".yml")) and not is_value:
            raise InputError(
                f"The config must come before the options: featpop run {option} [options]"
            )


def _default_options(options: list[str]) -> list[str]:
    """Return the options for the short display and all cores, unless the user's rule them out."""
    defaults = []
    if not any(option.startswith(_SHOWS_SNAKEMAKE_OUTPUT) for option in options):
        defaults += ["--logger", "featpop"]
    if not any(option.startswith(_CHOOSES_EXECUTION) for option in options):
        defaults += ["--cores", "all"]
    return defaults
