"""`featpop run`: Snakemake, with the packaged workflow and a short display."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from featpop.errors import InputError
from featpop.workflow import ROOT

HELP = """Run a config's studies into results/<name>/; with no config, the demo.

Options go to Snakemake. Most users need these:
  --cores N                   use N cores, not all
  -n                          list the jobs that would run
  --config KEY=VALUE ...      change keys, such as seed=1 "evaluation={repeats: 2}"
  --resources mem_mb=N        let running jobs take N MB together
  --profile profiles/slurm    submit to SLURM
  --unlock                    after a crash, before running again
  --verbose                   show Snakemake's own output

config/ids2018.yaml and profiles/slurm are found in the package if they are not here."""

_TALKATIVE = (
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
"""With an option that starts so, the user wants to read what Snakemake says."""


def run(options: list[str]) -> NoReturn:
    if options and not options[0].startswith("-"):
        # Not --configfile, which Snakemake would parse too, and less kindly.
        os.environ["FEATPOP_CONFIG"] = os.path.abspath(here_or_packaged(options.pop(0)))
    for at, option in enumerate(options):
        before = options[at - 1] if at else ""
        is_value = "profile" in before or "configfile" in before or option.startswith("-")
        if option.endswith((".yaml", ".yml")) and not is_value:
            raise InputError(f"the config comes first: featpop run {option} [options]")
        if option.startswith("--profile="):
            options[at] = "--profile=" + here_or_packaged(option.partition("=")[2])
        elif before == "--profile":
            options[at] = here_or_packaged(option)
    # The last value of an option counts, so these give way to the user's.
    defaults = []
    if not any(option.startswith(_TALKATIVE) for option in options):
        defaults += ["--logger", "featpop"]
    if not any(o.startswith(("--profile", "--executor", "--jobs", "-j")) for o in options):
        defaults += ["--cores", "all"]
    snakefile = ["--snakefile", str(ROOT / "Snakefile")]
    sys.argv = ["snakemake", *defaults, *snakefile, *options]
    try:
        import snakemake.cli

        snakemake.cli.main(sys.argv[1:])
    except KeyboardInterrupt:  # Once jobs are running, Snakemake handles this itself.
        sys.exit("Interrupted.")
    sys.exit()


def here_or_packaged(path: str) -> str:
    packaged = ROOT / path
    return str(packaged) if packaged.exists() and not Path(path).exists() else path
