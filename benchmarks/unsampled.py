"""Measure one job of the undersampling study for each classifier: one fit, and its test fold."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from timing import job_costs

from featpop.studies.sampling.settings import Sampling
from featpop.workflow import ROOT


def main() -> None:
    """Run those jobs with Snakemake, and print the CPU seconds and peak memory of each."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of official or stand-in files")
    parser.add_argument("work", type=Path, help="a folder for the run")
    parser.add_argument("--ratios", nargs="+", default=["none"])
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    data = {"source": None, "files": [f"{options.folder.resolve()}/*.csv"]}
    overrides = {"data": data, "evaluation": {"repeats": 1}}
    (options.work / "overrides.yaml").write_text(json.dumps(overrides))
    # The file 0-0.parquet holds the scores of fold 0 in the first batch of repeats.
    targets = [
        f"results/sampling/parts/sampling/{classifier}/{ratio.replace(':', '-to-')}/0-0.parquet"
        for classifier in Sampling().classifiers
        for ratio in options.ratios
    ]
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
    command += ["--configfile", str(ROOT / "config/sampling.yaml"), "overrides.yaml"]
    subprocess.run([*command, "--cores", "1", *targets], cwd=options.work, check=True)
    costs = job_costs(options.work).query("rule == 'sampling_evaluate'")
    print(costs[["cpu", "mb"]].sort_index())


if __name__ == "__main__":
    main()
