"""Local jobs are forked from one server, and must end just as commands of their own do."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from helpers import ROOT

from featpop.workflow import forks

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the server")

STAGES = """
import os, signal, time
from pathlib import Path
from featpop.errors import InputError

def parent() -> str:
    return f"{os.getppid()} {os.environ['WORD']}"

def refuse() -> str:
    raise InputError("no such column")

def crash() -> str:
    return 1 / 0

def killed() -> str:
    os.kill(os.getpid(), signal.SIGKILL)

def wait() -> str:
    Path("pid").write_text(str(os.getpid()))
    time.sleep(60)
"""
SNAKEMAKE = f"""
import os, sys
from featpop.workflow import forks
forks.start([sys.executable])
print(os.environ["{forks.ADDRESS}"], flush=True)
sys.stdin.read()
"""


@pytest.fixture
def server(tmp_path):
    """A stand-in for Snakemake, and a function that starts a job's command as it would."""
    (tmp_path / "stages.py").write_text(STAGES)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": tmp_path}
    with subprocess.Popen([sys.executable, "-c", SNAKEMAKE], **pipes) as snakemake:
        env = os.environ | {forks.ADDRESS: snakemake.stdout.readline().strip(), "WORD": "passed"}

        def job(stage):
            recipe = {"stage": f"stages.{stage}", "inputs": {}, "settings": {}, "uses": []}
            recipe |= {"results": ".", "record": "record", "errors": "errors", "digest": ""}
            (tmp_path / "recipe.json").write_text(json.dumps(recipe))
            command = [sys.executable, ROOT / "scripts/run_stage.py", "recipe.json", "text=out"]
            return subprocess.Popen(command, env=env, stderr=subprocess.STDOUT, **pipes)

        yield snakemake, job


def has_ended(process):
    for _ in range(500):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


def test_a_job_is_a_fork_with_its_commands_environment_and_log(server, tmp_path):
    snakemake, job = server
    assert "cpu_seconds=" in (command := job("parent")).communicate()[0]
    assert command.returncode == 0
    (forking,) = psutil.Process(snakemake.pid).children()
    assert (tmp_path / "out").read_text() == f"{forking.pid} passed"


@pytest.mark.parametrize(
    ("stage", "logged"),
    [("refuse", "error: no such column"), ("crash", "ZeroDivisionError"), ("killed", "was killed")],
)
def test_a_failure_reaches_the_command_and_spares_the_server(server, tmp_path, stage, logged):
    _, job = server
    assert logged in (command := job(stage)).communicate()[0]
    assert command.returncode == 1
    assert not (tmp_path / "out").exists()
    assert "cpu_seconds=" in job("parent").communicate()[0]


def test_nothing_outlives_its_command_or_snakemake(server, tmp_path):
    snakemake, job = server
    with job("wait") as command:
        while not (tmp_path / "pid").exists() or not (tmp_path / "pid").read_text():
            time.sleep(0.02)
        fork = psutil.Process(int((tmp_path / "pid").read_text()))
        forking = fork.parent()
        command.send_signal(signal.SIGKILL)
    assert has_ended(fork)
    snakemake.kill()
    assert has_ended(forking)
