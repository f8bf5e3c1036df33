import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from helpers import ROOT, Project, write_flows

from featpop.data import download as module
from featpop.data.download import download
from featpop.errors import InputError

CONTENT = np.random.default_rng(0).bytes(5 << 20)
FACTS = {"size": len(CONTENT), "sha256": hashlib.sha256(CONTENT).hexdigest()}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        content = server.files.get(self.path.lstrip("/"))
        if content is None:
            return self.send_error(404)
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * server.ranges
        server.starts.append(start)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(content) - start)
        self.end_headers()
        self.wfile.write(content[start:][: server.breaks_after])


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.starts, server.ranges, server.breaks_after = (
            {"a.csv": CONTENT},
            [],
            True,
            None,
        )
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def fetch(server, folder, name="a.csv"):
    download(f"{server.address}/{name}", folder / "unfinished", folder / name, **FACTS)
    return (folder / name).read_bytes()


def test_resumes_after_broken_connections(server, tmp_path):
    server.breaks_after = 5 << 19
    assert fetch(server, tmp_path) == CONTENT
    assert max(server.starts) >= 5 << 19


@pytest.mark.parametrize("ranges", [True, False])
def test_the_next_run_resumes(server, tmp_path, ranges):
    (tmp_path / "unfinished").write_bytes(CONTENT[:1000])
    server.ranges = ranges
    assert fetch(server, tmp_path) == CONTENT
    assert server.starts[-1] == 1000 * ranges


def test_a_mismatch_or_a_missing_file_is_named_and_leaves_no_file(server, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "ATTEMPTS", 2)
    server.files["a.csv"] = CONTENT[::-1]
    with pytest.raises(InputError, match=r"a\.csv: the download's SHA-256 is"):
        fetch(server, tmp_path)
    assert not list(tmp_path.iterdir())
    with pytest.raises(InputError, match=r"b\.csv: the download failed \(404"):
        fetch(server, tmp_path, "b.csv")


def test_the_workflow_downloads_once_from_a_mirror(server, tmp_path):
    """A copy of the library lists small synthetic files as the official ones."""
    server.files = {day.name: day.read_bytes() for day in write_flows(tmp_path / "served")}
    shutil.copytree(ROOT / "src", tmp_path / "src")
    listed = [f"{n},{len(c)},{hashlib.sha256(c).hexdigest()}" for n, c in server.files.items()]
    (tmp_path / "src/featpop/data/official.csv").write_text(
        "\n".join(["file,bytes,sha256", *listed])
    )
    project = Project(tmp_path)
    project.env["PYTHONPATH"] = str(tmp_path / "src")
    project.config["data"] = {"source": "official", "mirror": server.address}
    project.run("--until", "store")
    assert project.read("data/cleaning")["file"].nunique() == len(server.starts) == 3

    project.config["data"]["mirror"] += "/elsewhere"
    project.config["name"] = "another"
    with (tmp_path / "src/featpop/data/download.py").open("a") as source:
        source.write("EDITED = True\n")
    assert "download" not in project.planned()
