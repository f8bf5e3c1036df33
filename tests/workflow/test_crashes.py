"""The documented recovery: make room, `--unlock`, run again."""

import os
import shlex
import signal
import subprocess
import time

import pytest
from helpers import Project, need, run, write_flows

pytestmark = pytest.mark.workflow


def fresh(folder):
    write_flows(folder / "flows")
    return Project(folder)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """On one core, so that equal results also show that the number of cores has no say."""
    project = fresh(tmp_path_factory.mktemp("unbroken"))
    project.run("--cores", "1")
    return project


def test_kill_at_each_stage(unbroken, tmp_path):
    project, dates = fresh(tmp_path), {}
    for stage, finished in [
        ("ingest/*", None),
        ("store.log", "ingest/*.parquet"),
        ("rank/*/*/*", "matrix/*/values.f32"),
        ("agree/*", "rank/*/*/*.parquet"),
        ("evaluate/*/*", "popular/*.parquet"),
        ("tables.log", "evaluate/*/*.parquet"),
    ]:
        process = subprocess.Popen(project.command(), cwd=tmp_path, start_new_session=True)
        while not any(project.results.glob(f"logs/{stage}")):
            assert process.poll() is None
            time.sleep(0.02)
        time.sleep(0.3)
        os.killpg(process.pid, signal.SIGKILL)
        assert process.wait() == -signal.SIGKILL
        assert not (project.results / "run.json").exists()
        if finished:
            dates |= {p: p.stat().st_mtime_ns for p in project.results.glob(f"parts/{finished}")}
        project.run("--unlock")
    project.run()
    assert project.tables() == unbroken.tables()
    assert project.read("popularity/evaluation").equals(unbroken.read("popularity/evaluation"))
    assert len(dates) > 10
    assert dates == {path: path.stat().st_mtime_ns for path in dates}


def test_full_disk(unbroken, tmp_path):
    need("unshare")
    if subprocess.run(["unshare", "-rm", "true"]).returncode and not os.getenv("CI"):
        pytest.skip("cannot mount a small disk here")
    snakemake = shlex.join(map(str, fresh(tmp_path).command()))
    script = f"""
        mkdir disk && mount -t tmpfs -o size=3m none disk && cp -r flows my.yaml disk && cd disk
        mount -o remount,size=$(( $(du -sk . | cut -f1) + 2000 ))k .
        {snakemake} && exit 1
        cp -a results ../broken
        mount -o remount,size=100m .
        {snakemake} --unlock && {snakemake} && cp -a results ..
    """
    output = run(["unshare", "-rm", "bash", "-c", script], tmp_path)
    assert "No space left on device" in output
    assert not (tmp_path / "broken/tiny/run.json").exists()
    assert Project(tmp_path).tables() == unbroken.tables()
    kept = list(tmp_path.glob("broken/tiny/parts/ingest/*.parquet"))
    assert kept
    for part in kept:
        again = tmp_path / "results" / part.relative_to(tmp_path / "broken")
        assert again.stat().st_mtime_ns == part.stat().st_mtime_ns
