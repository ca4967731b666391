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
FILE = "{server}/someone/bugs/blob/main/sum.py"
GIST = "{server}/gist/someone/abcdef1"
REVISION = "0123456789" * 4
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
    return read_with_links(text.replace("{server}", github.url), load_profile("numpy"), github.url)


def notebook(picture_bytes=0):
    picture = {"output_type": "display_data", "data": {"image/png": "A" * picture_bytes}}
    return json.dumps({"cells": [{"cell_type": "code", "outputs": [picture], "source": SCRIPT}]})


def serve_gist(github, files, revision=""):
    """As GitHub does: the API has the first 1 MB of each file, and `raw_url` all of it."""
    listed = {}
    for name, text in files.items():
        path = f"/gist/someone/abcdef1/raw/{REVISION}/{name}"
        github.pages[path] = 200, {}, text
        listed[name] = {"content": text[: 10**6], "truncated": len(text) > 10**6, "raw_url": github.url + path}
    github.pages[f"/api/v3/gists/abcdef1{revision}"] = 200, {}, json.dumps({"files": listed})


@pytest.mark.parametrize(
    ("link", "path"),
    [
        (FILE, FILE_PATH),
        ("{server}/someone/bugs/blob/main/a.ipynb", "/someone/bugs/raw/main/a.ipynb"),
        ("{server}/user-attachments/files/7/sum.py", "/user-attachments/files/7/sum.py"),
        (GIST, "/gist/someone/abcdef1/raw"),
        (f"{GIST}/{REVISION}", f"/gist/someone/abcdef1/raw/{REVISION}"),
    ],
)
def test_linked_code_is_fetched_from_the_configured_server(github, link, path):
    github.pages[path] = 200, {}, notebook() if link.endswith(".ipynb") else SCRIPT
    assert code_of(read(f"[Here]({link}) it is.", github)) == SCRIPT


ON_GITHUB_COM = {
    "https://github.com/a/b/blob/main/c.py": "https://github.com/a/b/raw/main/c.py",
    "https://www.github.com/a/b/blob/main/c.py": "https://github.com/a/b/raw/main/c.py",
    "https://raw.githubusercontent.com/a/b/main/c.py": "https://github.com/a/b/raw/main/c.py",
    "https://github.com/user-attachments/files/7/c.py": "https://github.com/user-attachments/files/7/c.py",
    "https://gist.github.com/a/abcdef1#file-c-py": "https://api.github.com/gists/abcdef1",
    f"https://gist.github.com/a/abcdef1/{REVISION}": f"https://api.github.com/gists/abcdef1/{REVISION}",
    f"https://gist.github.com/abcdef1/{REVISION}": f"https://api.github.com/gists/abcdef1/{REVISION}",
    "https://gist.githubusercontent.com/a/abcdef1/raw/c.py": "https://gist.github.com/a/abcdef1/raw/c.py",
    "https://colab.research.google.com/gist/a/abcdef1/c.ipynb": "https://api.github.com/gists/abcdef1",
    "https://colab.research.google.com/github/a/b/blob/main/c.ipynb": "https://github.com/a/b/raw/main/c.ipynb",
}


@pytest.mark.parametrize(("link", "address"), ON_GITHUB_COM.items())
def test_a_link_to_github_com_has_an_address_there(link, address):
    assert Server("https://github.com").addresses(link)[0] == address


@pytest.mark.parametrize("link", ON_GITHUB_COM)
def test_on_another_server_a_link_to_github_com_is_unreadable(github, link):
    assert Server(github.url).addresses(link) == []
    assert (read(link, github).obstacles, github.requests) == ((Obstacle("link", (link,)),), [])


def test_an_enterprise_servers_gists_may_have_a_host_of_their_own():
    addresses = Server("https://code.example.test").addresses("https://gist.code.example.test/a/abcdef1")
    assert addresses[0] == "https://code.example.test/api/v3/gists/abcdef1"


@pytest.mark.parametrize("ending", [REVISION, f"raw/{REVISION}", f"raw/{REVISION}/sum.py"])
def test_a_link_to_a_revision_gives_that_revision_or_nothing(github, ending):
    newest = {"files": {"sum.py": {"content": "import numpy\nprint(numpy.pi)"}}}
    github.pages["/api/v3/gists/abcdef1"] = 200, {}, json.dumps(newest)
    assert read(f"{GIST}/{ending}", github).code == "link"
    serve_gist(github, {"sum.py": SCRIPT}, f"/{REVISION}")
    assert code_of(read(f"{GIST}/{ending}", github)) == SCRIPT


def test_a_file_that_the_api_cuts_short_is_fetched_whole(github):
    serve_gist(github, {"plots.ipynb": notebook(2_000_000)})
    assert code_of(read(GIST, github)) == SCRIPT


def test_the_long_files_of_a_gist_share_the_size_limit(github):
    serve_gist(github, dict.fromkeys(("a.ipynb", "b.ipynb"), notebook(MAX_BYTES // 2)))
    assert read(GIST, github).code == "link"


def test_a_log_that_is_too_long_does_not_cost_the_script(github):
    serve_gist(github, {"log.txt": "x" * (MAX_BYTES + 1), "sum.py": SCRIPT})
    assert code_of(read(GIST, github)) == SCRIPT


def test_code_that_is_cut_short_is_neither_run_nor_completed_from_another_host(github):
    with serving() as other:
        file = {"content": SCRIPT, "truncated": True, "raw_url": f"{other.url}/sum.py"}
        github.pages["/api/v3/gists/abcdef1"] = 200, {}, json.dumps({"files": {"sum.py": file}})
        assert (read(GIST, github).code, other.requests) == ("link", [])


def test_every_file_of_a_gist_is_read(github):
    files = {
        "rows.py": {"content": "ROWS = [1]"},
        "run.py": {"content": "import numpy, rows\nprint(numpy.sum(rows.ROWS))"},
    }
    github.pages["/api/v3/gists/abcdef1"] = 200, {}, json.dumps({"files": files})
    program = read(GIST, github).programs[0]
    assert (program.steps[0].name, list(program.files)) == ("run.py", ["rows.py"])


def test_an_attached_module_completes_the_report_s_code(github):
    github.pages["/user-attachments/files/7/rows.py"] = 200, {}, "ROWS = [1]"
    text = (
        fenced("import numpy, rows\nprint(numpy.sum(rows.ROWS))")
        + "[rows.py]({server}/user-attachments/files/7/rows.py)"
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
    read_with_links(FILE.format(server=github.url), load_profile("numpy"))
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
    assert (report.code, report.obstacles) == ("link", (Obstacle("link", (FILE.format(server=github.url),)),))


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
