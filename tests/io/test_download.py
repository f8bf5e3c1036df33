"""Test downloads from a local server that misbehaves on request."""

import gzip
import hashlib
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from helpers import FEATPOP, ROOT, Project, run, save_files_of, write_flows

from featpop.errors import InputError
from featpop.io.sources import download as download_module

CONTENT = np.random.default_rng(0).bytes(5 << 20)
SIZE = len(CONTENT)
SIZE_AND_HASH = {"size": SIZE, "sha256": hashlib.sha256(CONTENT).hexdigest()}
FIRST_BYTES = CONTENT[:1000]
ERROR_PAGE = b"<html>Try again later</html>"


def whole(body, status=200):
    """Return the status, headers and body of a reply that is not a range."""
    return status, {"Content-Length": len(body)}, body


def ranged(start, end=SIZE, content=CONTENT):
    """Return the status, headers and body of a reply with this range of the content."""
    headers = {"Content-Range": f"bytes {start}-{end - 1}/{len(content)}"}
    return 206, headers | {"Content-Length": end - start}, content[start:end]


class Handler(BaseHTTPRequestHandler):
    """Sends the server's scripted `replies`, and then serves its `files` properly."""

    def do_GET(self):
        """Note the offset that is asked for, and reply with at most `breaks_after` bytes."""
        server = self.server
        content = server.files.get(self.path.lstrip("/"))
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.starts.append(start)
        if server.replies:
            status, headers, body = server.replies.pop(0)
        elif content is None:
            status, headers, body = whole(ERROR_PAGE, 404)
        elif start:
            status, headers, body = ranged(start, len(content), content)
        else:
            status, headers, body = whole(content)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):  # The client hangs up on a reply that it cannot use.
            self.wfile.write(body[: server.breaks_after])


@pytest.fixture
def server(monkeypatch):
    """Provide a running local server, and make the download retry without waiting."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download_module, "sleep", lambda seconds: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {"a.csv": CONTENT}
        server.replies = []
        server.starts = []
        server.breaks_after = None
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def partial(tmp_path):
    """Leave the start of the file in the folder, as an interrupted run would."""
    (tmp_path / "unfinished").write_bytes(FIRST_BYTES)


def fetch(server, folder, name="a.csv"):
    """Download a file, check that nothing else is left in the folder, and return its bytes."""
    download_module.download(
        f"{server.address}/{name}", folder / "unfinished", folder / name, **SIZE_AND_HASH
    )
    assert [path.name for path in folder.iterdir()] == [name]
    return (folder / name).read_bytes()


def test_resumes_as_long_as_broken_connections_bring_bytes(server, tmp_path):
    """Ten broken connections, which is more than `ATTEMPTS`, still complete the file."""
    server.breaks_after = 1 << 19
    assert fetch(server, tmp_path) == CONTENT
    assert server.starts == list(range(0, SIZE, 1 << 19))


def test_the_next_run_resumes(server, tmp_path, partial):
    """Only the bytes that an earlier run did not get are asked for."""
    assert fetch(server, tmp_path) == CONTENT
    assert server.starts == [1000]


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_busy_server_is_asked_again(server, tmp_path, partial, status):
    """After a transient status, the same range is requested again."""
    server.replies = [whole(ERROR_PAGE, status)]
    assert fetch(server, tmp_path) == CONTENT
    assert server.starts == [1000, 1000]


def test_a_server_may_send_less_than_the_rest(server, tmp_path, partial):
    """A shorter range is kept, and the next request starts at its end."""
    server.replies = [ranged(1000, 3000)]
    assert fetch(server, tmp_path) == CONTENT
    assert server.starts == [1000, 3000]


UNUSABLE_RANGES = {
    "ignored": whole(CONTENT),
    "refused": whole(ERROR_PAGE, 416),
    "too early": ranged(500),
    "too late": ranged(2000),
    "unnamed": whole(CONTENT, 206),
    "of another file": ranged(1000, 2000, bytes(2000)),
    "an error page": (206, ranged(1000)[1] | {"Content-Length": len(ERROR_PAGE)}, ERROR_PAGE),
    "an error page of no length": (
        206,
        {"Content-Range": ranged(1000)[1]["Content-Range"]},
        ERROR_PAGE,
    ),
}


@pytest.mark.parametrize("fault", UNUSABLE_RANGES)
def test_without_the_right_range_the_whole_file_is_fetched(server, tmp_path, partial, fault):
    """A reply that is not the requested range is never appended for good."""
    server.replies = [UNUSABLE_RANGES[fault]]
    assert fetch(server, tmp_path) == CONTENT
    assert server.starts == [1000, 0]


FAILURES = {
    "503 Service Unavailable": whole(ERROR_PAGE, 503),
    "404 Not Found": whole(ERROR_PAGE, 404),
    "offers 28 bytes": whole(ERROR_PAGE),
    "sent 28 of": (200, {}, ERROR_PAGE),
    "IncompleteRead": (200, {"Content-Length": SIZE}, CONTENT[:500]),
    "SHA-256": whole(CONTENT[::-1]),
    "offers 5,240,880 bytes": ranged(2000),
}


@pytest.mark.parametrize("cause", FAILURES)
def test_a_failure_is_named_and_leaves_the_partial_file(server, tmp_path, partial, cause):
    """The error gives the cause, and the bytes of the earlier run stay as they were."""
    server.replies = [FAILURES[cause]] * 2 * download_module.ATTEMPTS
    with pytest.raises(InputError, match=rf"a\.csv: the download failed \(.*{cause}"):
        fetch(server, tmp_path)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [FIRST_BYTES]


def test_an_error_page_does_not_become_the_start_of_the_file(server, tmp_path):
    """A short body of unknown length is discarded, although its status is 200."""
    server.replies = [(200, {}, ERROR_PAGE)]
    assert fetch(server, tmp_path) == CONTENT


def test_a_server_may_compress_unasked(server, tmp_path):
    """The length of a compressed reply is not compared with the file's size."""
    status, headers, body = whole(gzip.compress(CONTENT, 1))
    server.replies = [(status, headers | {"Content-Encoding": "gzip"}, body)]
    assert fetch(server, tmp_path) == CONTENT


def test_a_missing_file_fails_at_once(server, tmp_path):
    """The status 404 is not worth a second request."""
    with pytest.raises(InputError, match=r"b\.csv: the download failed \(404"):
        fetch(server, tmp_path, "b.csv")
    assert server.starts == [0]


def test_a_mismatch_is_named_and_leaves_no_file(server, tmp_path):
    """A file with the wrong hash is deleted, so that the next run starts afresh."""
    server.files["a.csv"] = CONTENT[::-1]
    with pytest.raises(InputError, match=r"a\.csv: the download's SHA-256 is"):
        fetch(server, tmp_path)
    assert not list(tmp_path.iterdir())


def list_as_official(project, files):
    """Give the project a copy of the library in which these are the official files."""
    library = project.copy_library(project.folder)
    listed = [
        f"{name},{len(content)},{hashlib.sha256(content).hexdigest()}"
        for name, content in files.items()
    ]
    (library / "io/sources/official.csv").write_text("\n".join(["file,bytes,sha256", *listed]))
    return library


@pytest.mark.workflow
def test_the_manuals_commands_reproduce_the_paper_from_a_mirror(server, shared, tmp_path):
    """The server has a part of the real sample under each of the ten official names.

    The first command of docs/reproduction.md runs to its report, with quicker settings. The others
    take an hour together, so they only plan their jobs, which checks their configs and inputs.
    """
    header, *rows = (shared / "ids2018/sample.csv").read_bytes().splitlines()
    listing = (shared / "ids2018/official_files.csv").read_text().splitlines()[1:]
    server.files = {line.split(",")[0]: header for line in listing}
    web_files = [line.split(",")[0] for line in listing if "SQL Injection" in line]
    for number, name in enumerate(web_files):
        server.files[name] = b"\n".join([header, *rows[number::2]])
    for name in ("nsl-kdd", "small", "ids2018/sample.csv"):
        (tmp_path / Path(name).name).symlink_to(shared / name)
    page = (ROOT / "docs/reproduction.md").read_text()
    save_files_of(page, tmp_path)
    first, *others = (
        [FEATPOP, *arguments.split()] for arguments in re.findall(r"```sh\nfeatpop (.*)\n```", page)
    )
    assert len(others) + 1 == page.count("```sh")
    for command in others:
        assert "rule report:" in run([*command, "--dry-run"], tmp_path)

    project = Project(tmp_path, {"name": "ids2018-web"})
    list_as_official(project, server.files)
    # `featpop run` takes the workflow from beside the library that it runs with.
    for name in ("Snakefile", "config.yaml", "config", "workflow"):
        (tmp_path / name).symlink_to(ROOT / name)
    settings = [
        f"data={{mirror: '{server.address}'}}",
        "evaluation={folds: 2, repeats: 1}",
        "popularity={classifiers: [decision_tree], methods: [paper], protocols: [paper], draws: 2}",
    ]
    run([*first, "--config", *settings], tmp_path, env=project.env)
    assert len(server.starts) == 2
    assert {path.name for path in (tmp_path / "downloads/ids2018").iterdir()} == set(web_files)
    assert list(project.read("data/datasets")["attack_rows"]) == [611, 87, 230]
    assert "performance.tex" in project.tables()
    assert "See each claim" in (project.results / "report.html").read_text()
    for claim in project.read("popularity/reproduction")["claim"]:
        assert f"| {claim} |" in page


@pytest.mark.workflow
def test_the_workflow_downloads_once_from_a_mirror(server, tmp_path):
    """A copy of the library lists small synthetic files as the official ones."""
    server.files = {day.name: day.read_bytes() for day in write_flows(tmp_path / "served")}
    project = Project(tmp_path)
    library = list_as_official(project, server.files)
    project.config["data"] = {"source": "official", "mirror": server.address}
    project.run("--until", "store")
    assert project.read("data/cleaning")["file"].nunique() == len(server.starts) == 3

    project.config["data"]["mirror"] += "/elsewhere"
    project.config["name"] = "another"
    with (library / "io/sources/download.py").open("a") as source:
        source.write("EDITED = True\n")
    assert "download" not in project.planned()
