import os
import re
import shutil
import sys

import pytest
from helpers import FEATPOP, ROOT, Project, need, run, write_flows
from planted import benchmark_project

pytestmark = pytest.mark.workflow

# Records each submission, and gives the first one of `store` too little memory to live.
SBATCH = """#!/bin/bash
echo "$*" | tr '\\n' ' ' >> {folder}/submitted; echo >> {folder}/submitted
if [[ "$*" == *rule_store* ]] && mkdir {folder}/starved 2>/dev/null; then
    exec {sbatch} "$@" --mem 20
fi
exec {sbatch} "$@"
"""


def run_on_slurm(cluster, tmp_path):
    """Run a project on a one-node cluster, and return the arguments of each submitted job."""
    need("slurmctld")
    if os.geteuid() and not os.getenv("CI"):
        pytest.skip("starting SLURM needs root")
    plugins = ["snakemake-executor-plugin-slurm==2.8.0", "snakemake-executor-plugin-slurm-jobstep"]
    run(
        [sys.executable, "-m", "pip", "install", "--no-deps", "--target", "plugins", *plugins],
        tmp_path,
    )
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/sbatch").write_text(
        SBATCH.format(folder=tmp_path, sbatch=shutil.which("sbatch"))
    )
    (tmp_path / "bin/sbatch").chmod(0o755)

    cluster.command()  # This saves the config.
    run(
        [
            *("timeout", "900", "unshare", "--net", "--mount", "--pid", "--kill-child"),
            *("--mount-proc", "bash"),
            ROOT / "tests/one_node_slurm.sh",
            *(FEATPOP, "run", "my.yaml", "--profile", "profiles/slurm"),
            *["--default-resources", "slurm_account=lab", "slurm_partition=asked"],
            *["--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "2"],
            *["--seconds-between-status-checks", "2"],
        ],
        cluster.folder,
        env={
            "PYTHONPATH": str(tmp_path / "plugins"),
            "PATH": f"{tmp_path}/bin:{os.environ['PATH']}",
        },
    )
    return [line for line in (tmp_path / "submitted").read_text().splitlines() if "rule_" in line]


def test_a_real_slurm_gives_the_local_tables(tmp_path):
    local, cluster = Project(tmp_path / "local"), Project(tmp_path / "cluster")
    for project in (local, cluster):
        project.config["popularity"] |= {"methods": ["paper"], "protocols": ["paper"]}
        project.config["popularity"]["rankers"][1] = {"name": "own", "function": "mine.spread"}
        write_flows(project.folder / "flows")
        (project.folder / "mine.py").write_text("def spread(X, y): return X[y == 1].std(axis=0)")
    local.run()
    submitted = run_on_slurm(cluster, tmp_path)
    assert cluster.tables() == local.tables()
    assert all(" -A lab " in line and " -p asked " in line for line in submitted)
    rules = [re.search(r"rule_([a-z]+)", line)[1] for line in submitted]
    assert {"ingest", "rank", "evaluate"} <= set(rules)
    assert not {"agree", "popular", "tables"} & set(rules)
    first, second = (int(re.search(r"--mem (\d+)", s)[1]) for s in submitted if "rule_store" in s)
    assert second == 2 * first


def test_a_benchmark_runs_on_slurm(tmp_path):
    """Each selector is a job of its own, and the planted features win."""
    project = benchmark_project(tmp_path / "cluster", n_networks=1)
    submitted = run_on_slurm(project, tmp_path)
    assert sum("rule_benchmark_select" in line for line in submitted) == 2
    ranks = project.read("benchmark/ranks").query("metric == 'auc'")
    assert dict(zip(ranks["selector"], ranks["mean_rank"], strict=True)) == {
        "knows": 1,
        "random": 2,
    }
