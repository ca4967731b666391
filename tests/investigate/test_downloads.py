"""The host fetches what a script asks for, within the list and the cap. The sandbox still has no network."""

import itertools
import socket

import pytest

from reprobot.downloads.hosts import is_listed
from reprobot.investigate.entry import investigate
from reprobot.investigate.lab import open_lab
from reprobot.investigate.model import Request
from reprobot.options import Options
from reprobot.render.comment import render_comment
from reprobot.render.headline import headline
from reprobot.render.origin import Origin
from reprobot.settings import DownloadSettings, Settings
from tests.support import downloads
from tests.support.bugs import BAD, GOOD, TRACEBACK, ends, outcomes, release, report
from tests.support.reports import read

SETTINGS = Settings(downloads=DownloadSettings(("data.test/sets/", "*.cdn.test", "huggingface.co"), size_mb=1))
URL = "https://data.test/sets/rows"
LOAD = f"from urllib.request import urlopen\ndef load(url={URL!r}):\n    return list(urlopen(url).read())\n"
SOURCES = {"g": LOAD + GOOD, "b": LOAD + BAD}
SCRIPT = "import demo\nprint('rows', demo.load())\nprint(demo.total([1, 2]))"


@pytest.fixture
def hosts(monkeypatch, index):
    release(index, "gbg", sources=SOURCES)
    with downloads.hosts(monkeypatch) as server:
        yield server


def test_a_file_that_the_library_asks_for_is_fetched_once_with_no_token_and_listed(hosts, ask, monkeypatch, tmp_path):
    changing = (bytes([number]) for number in itertools.count(7))
    hosts.files = {"data.test/sets/rows": "https://eu.cdn.test/rows?key=1", "eu.cdn.test/rows?key=1": changing.__next__}
    (tmp_path / "netrc").write_text("default login me password planted")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("HF_TOKEN", "planted")

    findings = ask(report("1.1", script=SCRIPT), settings=SETTINGS)

    assert ends(findings) == ("1.0", "1.1", "1.2")
    assert all("rows [7]" in row.output for row in findings.results)
    assert [headers.get("Authorization") for _, headers in hosts.requests] == [None, None]
    assert f"| `{URL}` | 1 | `ca358758f6d2` |" in render_comment(findings, Origin())


def test_a_snippet_with_downloads_reaches_no_listener_and_cannot_change_the_files(hosts, sandbox):
    hosts.files = {"data.test/sets/rows": b"\x01"}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        attempts = f"""
import glob, http.client, socket
def through_the_proxy(method, target):
    proxy = http.client.HTTPConnection("127.0.0.1", 48080)
    proxy.request(method, target)
    return proxy.getresponse().status
print("direct", socket.socket().connect_ex(("127.0.0.1", {port})) != 0)
print("proxied", through_the_proxy("GET", "http://127.0.0.1:{port}/"), through_the_proxy("CONNECT", "127.0.0.1:{port}"))
try:
    open(glob.glob("/opt/downloads/*/body")[0], "ab")
except OSError:
    print("read-only")
"""
        text = report("1.1", script=SCRIPT.replace("print(demo.total", f"{attempts}print(demo.total"))
        with open_lab(SETTINGS, sandbox.name) as lab:
            (row,) = investigate(Request("run", read(text, "demo"), Options("demo", versions="1.1")), lab).results
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()

    assert row.output.startswith("rows [1]\ndirect True\nproxied 404 403\nread-only\n")
    assert [path for path, _ in hosts.requests] == ["data.test/sets/rows"]


@pytest.mark.parametrize(
    ("answer", "tells_sizes", "reason", "quote"),
    [
        ("https://other.test/rows", True, "host-not-listed", "https://other.test/rows"),
        ("https://data.test/private/rows", True, "host-not-listed", "https://data.test/private/rows"),
        (bytes(1_000_001), True, "download-too-large", URL),
        (bytes(1_000_001), False, "download-too-large", URL),
        (403, True, "download-forbidden", URL),
        (503, True, "download-failed", URL),
    ],
    ids=["redirect-off-the-list", "redirect-out-of-the-folder", "too-large", "endless", "private", "down"],
)
def test_a_download_that_is_refused_makes_the_build_untestable(hosts, ask, answer, tells_sizes, reason, quote):
    hosts.files, hosts.tells_sizes = {"data.test/sets/rows": answer, "other.test/rows": b"\x01"}, tells_sizes

    findings = ask(report("1.1", script=SCRIPT), settings=SETTINGS)

    assert (findings.status, findings.downloads) == ("not-runnable", ())
    assert [(row.reason.kind, row.reason.quote) for row in findings.results] == [(reason, quote)]
    assert [path for path, _ in hosts.requests] == ["data.test/sets/rows"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("demo.get_file('rows', origin='https://other.test/rows')", "not listed: https://other.test/rows"),
        ("demo.datasets.cifar10.load_data()", "not listed: https://www.cs.toronto.edu/"),
        ("demo.AutoModel.from_pretrained('acme/large')", "size limit: https://huggingface.co/acme/large/"),
    ],
)
def test_a_download_that_the_script_names_is_refused_before_anything_is_installed(hosts, ask, index, line, words):
    parts = b'{"metadata": {"total_size": 16000000000}}'
    hosts.files = {"huggingface.co/acme/large/resolve/main/model.safetensors.index.json": parts}

    findings = ask(report("1.1", script=f"import demo\n{line}\nprint(demo.total([1, 2]))"), settings=SETTINGS)

    assert words in headline(findings)
    assert index.downloads() == []


def test_a_download_after_the_failing_line_or_from_a_mirror_that_is_given_up_stops_nothing(hosts, ask):
    hosts.files = {"data.test/sets/rows": b"\x01"}
    script = """import demo
try:
    demo.load("https://other.test/rows")
except OSError:
    demo.load()
print(demo.total([1, 2]))
from urllib.request import urlretrieve
urlretrieve("https://other.test/more")"""

    assert outcomes(ask(report("1.1", TRACEBACK, script), settings=SETTINGS, versions="1.1")) == {"1.1": "reproduces"}


@pytest.mark.parametrize(
    "url",
    [
        "https://data.test/sets/../private/rows",
        "https://data.test/sets/%2e%2e/private/rows",
        "https://data.test/sets-of-others/rows",
        "https://data.test:8443/sets/rows",
        "https://data.test@other.test/sets/rows",
        "https://data.test.other.test/sets/rows",
        "https://othercdn.test/rows",
        "https://other.test/?.cdn.test/",
        "ftp://data.test/sets/rows",
    ],
)
def test_a_url_that_only_looks_listed_is_not(url):
    assert is_listed(URL, SETTINGS.downloads.hosts)
    assert not is_listed(url, SETTINGS.downloads.hosts)
