"""Local jobs are forked from one server, and must end just as commands of their own do."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from helpers import FEATPOP, ROOT, TINY, Project

from featpop.workflow.jobs import forks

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
from pathlib import Path
from featpop.workflow.jobs import forks
forks.start([sys.executable], Path("server.log"))
print(os.getenv("{forks.ADDRESS}"), flush=True)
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
            recipe = {"stage": stage if "." in stage else f"stages.{stage}", "results": "results"}
            (tmp_path / "recipe.json").write_text(
                json.dumps(recipe | {"outputs": {"text": ["out"]}})
            )
            command = [sys.executable, ROOT / "scripts/run_stage.py", "recipe.json"]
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


def test_a_running_job_ends_when_snakemake_is_killed(server, tmp_path):
    snakemake, job = server
    with job("wait") as command:
        while not (tmp_path / "pid").exists() or not (tmp_path / "pid").read_text():
            time.sleep(0.02)
        fork = psutil.Process(int((tmp_path / "pid").read_text()))
        forking = fork.parent()
        snakemake.kill()
        assert has_ended(fork)
        assert has_ended(forking)
        assert command.wait() == 1


def test_the_servers_errors_reach_its_log(server, tmp_path):
    _, job = server
    job("featpop.no_such_module.stage").communicate()
    assert "No module named 'featpop.no_such_module'" in (tmp_path / "server.log").read_text()


def test_the_server_can_be_switched_off(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", SNAKEMAKE],
        input="",
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env=os.environ | {forks.SWITCH: "off"},
    )
    assert (done.stdout, done.stderr) == ("None\n", "")


@pytest.mark.workflow
def test_ctrl_c_says_interrupted_and_ends_the_job(tmp_path):
    (tmp_path / "mine.py").write_text(STAGES + "def slow(X, y): wait()")
    project = Project(tmp_path, TINY | {"data": {"source": "demo"}})
    project.config["popularity"]["rankers"] = [{"name": "slow", "function": "mine.slow"}]
    project.command()
    with subprocess.Popen(
        [FEATPOP, "run", "my.yaml"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as snakemake:
        while not (tmp_path / "pid").exists() or not (tmp_path / "pid").read_text():
            assert snakemake.poll() is None
            time.sleep(0.02)
        fork = psutil.Process(int((tmp_path / "pid").read_text()))
        forking = fork.parent()
        os.killpg(snakemake.pid, signal.SIGINT)
        messages = snakemake.communicate()[1]
    assert snakemake.returncode != 0
    assert messages.splitlines()[-1].startswith("Interrupted.")
    assert "error" not in messages
    assert has_ended(fork)
    assert has_ended(forking)
