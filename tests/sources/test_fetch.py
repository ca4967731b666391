import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from reprobot.profiles import load_profile
from reprobot.report.model import Obstacle
from reprobot.sources.fetch import MAX_BYTES, Server, read_with_links
from tests.support.reports import code_of, fenced

SCRIPT = "import numpy\nprint(numpy.e)\n"
FILE = "https://github.com/someone/bugs/blob/main/sum.py"
FILE_PATH = "/someone/bugs/raw/main/sum.py"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        status, headers, body = self.server.pages.get(self.path, (404, {}, ""))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.requests, server.url = {}, [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def github():
    with serving() as server:
        yield server


def read(text, github):
    return read_with_links(text, load_profile("numpy"), github.url)


@pytest.mark.parametrize(
    ("link", "path"),
    [
        (FILE, FILE_PATH),
        ("https://raw.githubusercontent.com/someone/bugs/main/sum.py", FILE_PATH),
        ("https://gist.github.com/someone/abcdef1", "/gist/someone/abcdef1/raw"),
        ("https://github.com/user-attachments/files/7/sum.py", "/user-attachments/files/7/sum.py"),
        ("https://colab.research.google.com/gist/someone/abcdef1/sum.ipynb", "/gist/someone/abcdef1/raw"),
        ("https://colab.research.google.com/github/someone/bugs/blob/main/a.ipynb", "/someone/bugs/raw/main/a.ipynb"),
    ],
)
def test_linked_code_is_fetched_from_the_configured_server(github, link, path):
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": SCRIPT}]})
    github.pages[path] = 200, {}, notebook if link.endswith(".ipynb") else SCRIPT
    assert code_of(read(f"[Here]({link}) it is.", github)) == SCRIPT


def test_every_file_of_a_gist_is_read(github):
    files = {
        "rows.py": {"content": "ROWS = [1]"},
        "run.py": {"content": "import numpy, rows\nprint(numpy.sum(rows.ROWS))"},
    }
    github.pages["/api/v3/gists/abcdef1"] = 200, {}, json.dumps({"files": files})
    program = read("https://gist.github.com/someone/abcdef1", github).programs[0]
    assert (program.steps[0].name, list(program.files)) == ("run.py", ["rows.py"])


def test_an_attached_module_completes_the_report_s_code(github):
    github.pages["/user-attachments/files/7/rows.py"] = 200, {}, "ROWS = [1]"
    text = (
        fenced("import numpy, rows\nprint(numpy.sum(rows.ROWS))")
        + "[rows.py](https://github.com/user-attachments/files/7/rows.py)"
    )
    report = read(text, github)
    assert (report.code, list(report.programs[0].files)) == ("runnable", ["rows.py"])


def test_nothing_is_fetched_when_the_report_s_own_code_runs(github):
    assert read(fenced(SCRIPT) + FILE, github).code == "runnable"
    assert not github.requests


def test_no_credentials_are_sent(github, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login someone password planted")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("GITHUB_TOKEN", "planted")
    monkeypatch.setenv("GITHUB_SERVER_URL", github.url)
    read_with_links(FILE, load_profile("numpy"))
    assert [(path, headers["Authorization"]) for path, headers in github.requests] == [(FILE_PATH, None)]


def test_a_redirect_is_followed_on_the_server_only(github):
    with serving() as other:
        github.pages["/moved"] = other.pages["/moved"] = 200, {}, SCRIPT
        github.pages[FILE_PATH] = 302, {"Location": "/moved"}, ""
        assert read(FILE, github).code == "runnable"
        github.pages[FILE_PATH] = 302, {"Location": f"{other.url}/moved"}, ""
        assert read(FILE, github).code == "link"
        assert read(f"{other.url}/someone/bugs/blob/main/sum.py", github).code == "link"
        assert not other.requests


@pytest.mark.parametrize(
    "page",
    [
        (404, {}, ""),
        (200, {"Content-Type": "text/html"}, "Sign in"),
        (302, {"Location": FILE_PATH}, ""),
        (200, {}, "#" * (MAX_BYTES + 1)),
    ],
    ids=["private", "sign-in", "loop", "large"],
)
def test_a_link_that_cannot_be_read_is_the_obstacle(github, page):
    github.pages[FILE_PATH] = page
    report = read(FILE, github)
    assert (report.code, report.obstacles) == ("link", (Obstacle("link", (FILE,)),))


def test_a_notebook_on_a_drive_is_not_fetched(github):
    link = "https://colab.research.google.com/drive/1abc?usp=sharing"
    assert (read(link, github).obstacles, github.requests) == ((Obstacle("link", (link,)),), [])


@pytest.mark.parametrize(
    ("url", "is_allowed"),
    [
        ("https://raw.githubusercontent.com/a", True),
        ("https://api.github.com/gists/a", True),
        ("http://github.com/a", False),
        ("https://github.com:8443/a", False),
        ("https://github.com.example.test/a", False),
        ("https://github.com@example.test/a", False),
    ],
)
def test_only_github_s_own_hosts_are_allowed(url, is_allowed):
    assert Server("https://github.com").allows(url) == is_allowed
