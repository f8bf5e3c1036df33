"""Downloads from a local server that misbehaves on request."""

import gzip
import hashlib
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from featpop.errors import InputError
from featpop.io.sources import download as module

CONTENT = np.random.default_rng(0).bytes(5 << 20)
SIZE = len(CONTENT)
FACTS = {"size": SIZE, "sha256": hashlib.sha256(CONTENT).hexdigest()}
PART = CONTENT[:1000]
PAGE = b"<html>Try again later</html>"


def whole(body, status=200):
    return status, {"Content-Length": len(body)}, body


def ranged(start, end=SIZE, content=CONTENT):
    headers = {"Content-Range": f"bytes {start}-{end - 1}/{len(content)}"}
    return 206, headers | {"Content-Length": end - start}, content[start:end]


class Handler(BaseHTTPRequestHandler):
    """Sends the server's `replies` first, each a status, headers and a body, then its `files`."""

    def do_GET(self):
        server = self.server
        content = server.files.get(self.path.lstrip("/"))
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.starts.append(start)
        if server.replies:
            status, headers, body = server.replies.pop(0)
        elif content is None:
            status, headers, body = whole(PAGE, 404)
        else:
            status, headers, body = (
                ranged(start, len(content), content) if start else whole(content)
            )
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):  # the client hangs up on a reply that it cannot use
            self.wfile.write(body[: server.breaks_after])


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(module, "sleep", lambda seconds: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.replies, server.starts = {"a.csv": CONTENT}, [], []
        server.breaks_after = None
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def partial(tmp_path):
    (tmp_path / "unfinished").write_bytes(PART)


def fetch(server, folder, name="a.csv"):
    module.download(f"{server.address}/{name}", folder / "unfinished", folder / name, **FACTS)
    assert [path.name for path in folder.iterdir()] == [name]
    return (folder / name).read_bytes()


def test_resumes_as_long_as_broken_connections_bring_bytes(server, tmp_path):
    server.breaks_after = 1 << 19
    assert fetch(server, tmp_path) == CONTENT
    assert server.starts == list(range(0, SIZE, 1 << 19))


def test_the_next_run_resumes(server, tmp_path, partial):
    assert fetch(server, tmp_path) == CONTENT
    assert server.starts == [1000]


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_busy_server_is_asked_again(server, tmp_path, partial, status):
    server.replies = [whole(PAGE, status)]
    assert fetch(server, tmp_path) == CONTENT
    assert server.starts == [1000, 1000]


def test_a_server_may_send_less_than_the_rest(server, tmp_path, partial):
    server.replies = [ranged(1000, 3000)]
    assert fetch(server, tmp_path) == CONTENT
    assert server.starts == [1000, 3000]


UNUSABLE_RANGES = {
    "ignored": whole(CONTENT),
    "refused": whole(PAGE, 416),
    "too early": ranged(500),
    "too late": ranged(2000),
    "unnamed": whole(CONTENT, 206),
    "of another file": ranged(1000, 2000, bytes(2000)),
    "an error page": (206, ranged(1000)[1] | {"Content-Length": len(PAGE)}, PAGE),
    "an error page of no length": (206, {"Content-Range": ranged(1000)[1]["Content-Range"]}, PAGE),
}


@pytest.mark.parametrize("fault", UNUSABLE_RANGES)
def test_without_the_right_range_the_whole_file_is_fetched(server, tmp_path, partial, fault):
    server.replies = [UNUSABLE_RANGES[fault]]
    assert fetch(server, tmp_path) == CONTENT
    assert server.starts == [1000, 0]


FAILURES = {
    "503 Service Unavailable": whole(PAGE, 503),
    "404 Not Found": whole(PAGE, 404),
    "offers 28 bytes": whole(PAGE),
    "sent 28 of": (200, {}, PAGE),
    "IncompleteRead": (200, {"Content-Length": SIZE}, CONTENT[:500]),
    "SHA-256": whole(CONTENT[::-1]),
    "offers 5,240,880 bytes": ranged(2000),
}


@pytest.mark.parametrize("cause", FAILURES)
def test_a_failure_is_named_and_leaves_the_partial_file(server, tmp_path, partial, cause):
    server.replies = [FAILURES[cause]] * 2 * module.ATTEMPTS
    with pytest.raises(InputError, match=rf"a\.csv: the download failed \(.*{cause}"):
        fetch(server, tmp_path)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [PART]


def test_an_error_page_does_not_become_the_start_of_the_file(server, tmp_path):
    server.replies = [(200, {}, PAGE)]
    assert fetch(server, tmp_path) == CONTENT


def test_a_server_may_compress_unasked(server, tmp_path):
    status, headers, body = whole(gzip.compress(CONTENT, 1))
    server.replies = [(status, headers | {"Content-Encoding": "gzip"}, body)]
    assert fetch(server, tmp_path) == CONTENT


def test_a_missing_file_fails_at_once(server, tmp_path):
    with pytest.raises(InputError, match=r"b\.csv: the download failed \(404"):
        fetch(server, tmp_path, "b.csv")
    assert server.starts == [0]


def test_a_mismatch_is_named_and_leaves_no_file(server, tmp_path):
    server.files["a.csv"] = CONTENT[::-1]
    with pytest.raises(InputError, match=r"a\.csv: the download's SHA-256 is"):
        fetch(server, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.workflow
def test_the_workflow_downloads_once_from_a_mirror(server, tmp_path):
    """A copy of the library lists small synthetic files as the official ones."""
    from helpers import Project, write_flows  # here, as no other test needs the workflow

    server.files = {day.name: day.read_bytes() for day in write_flows(tmp_path / "served")}
    project = Project(tmp_path)
    library = project.copy_library(tmp_path)
    listed = [f"{n},{len(c)},{hashlib.sha256(c).hexdigest()}" for n, c in server.files.items()]
    (library / "io/official.csv").write_text("\n".join(["file,bytes,sha256", *listed]))
    project.config["data"] = {"source": "official", "mirror": server.address}
    project.run("--until", "store")
    assert project.read("data/cleaning")["file"].nunique() == len(server.starts) == 3

    project.config["data"]["mirror"] += "/elsewhere"
    project.config["name"] = "another"
    with (library / "io/download.py").open("a") as source:
        source.write("EDITED = True\n")
    assert "download" not in project.planned()
