"""Secrets planted in every part of an address, looked for in everything that reprobot prints or keeps."""

import base64
import os
import subprocess
import sys

import pytest

from reprobot.addresses import Masks, without_addresses
from tests.support.bugs import release, report
from tests.support.index import Index


@pytest.fixture
def index(monkeypatch):
    with Index() as served:
        served.url = served.url.replace("//", "//planted-user:planted%2Fpassword@").replace("/simple", "planted/simple")
        served.prefix += "planted"
        served.authorization = "Basic " + base64.b64encode(b"planted-user:planted/password").decode()
        served.point_at(monkeypatch)
        release(served, "gb", requires=["helper"])
        served.add("helper", "1.0", "2022-01-01")
        yield served


@pytest.fixture
def reprobot(tmp_path, any_sandbox):
    (tmp_path / "report.md").write_text(report("1.1"))

    def run(*words):
        words = words or ("run", "report.md", "--package=demo", "--markdown", f"--sandbox={any_sandbox.name}")
        done = subprocess.run([sys.executable, "-m", "reprobot", *words], cwd=tmp_path, capture_output=True, text=True)
        assert "planted" not in done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


def test_a_private_index_works_and_leaves_no_secret_in_the_cache(index, reprobot, tmp_path, monkeypatch):
    monkeypatch.setenv("REPROBOT_CACHE_DIR", str(tmp_path / "cache"))
    assert "a regression from 1.0" in reprobot().stdout
    files = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert any(path.parent.name == "locks" for path in files)
    secrets = (index.prefix[1:].encode(), b"planted-user", b"planted%2Fpassword", b"planted/password")
    assert [path for path in files if any(secret in path.read_bytes() for secret in secrets)] == []


@pytest.mark.parametrize("status", [401, 503])
@pytest.mark.parametrize("path", ["/simple/demo", "/simple/helper", "helper-1.0-py3"])
def test_an_index_that_refuses_is_not_quoted(index, reprobot, status, path):
    index.faults[path] = status
    done = reprobot()
    assert str(status) in done.stdout + done.stderr


@pytest.mark.parametrize("password", ["planted/planted", "planted#planted", "planted?planted", "1/planted"])
@pytest.mark.parametrize("variable", ["UV_DEFAULT_INDEX", "PIP_EXTRA_INDEX_URL", "REPROBOT_CONDA_MIRROR", "HTTP_PROXY"])
def test_a_password_that_breaks_its_url_is_not_quoted(index, reprobot, monkeypatch, dead_port, variable, password):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("REPROBOT_CONDA_MIRROR", f"http://127.0.0.1:{dead_port}")
    # With a bare / in the password, the user's name is taken for the host.
    monkeypatch.setenv(variable, f"http://127.0.0.1:{password.replace('1', str(dead_port))}@127.0.0.1:{dead_port}/x")
    monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{dead_port}")
    assert reprobot("doctor").returncode in (7, 10)


def test_a_broken_settings_file_is_not_quoted(reprobot, tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text("proxy = user:planted@127.0.0.1:1\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    assert "pip.conf are not a well-formed INI file" in reprobot().stderr


@pytest.mark.parametrize("address", ["https://h.test/planted/x", "http://u:pla'nted/#@h.test", "u:planted/1@h.test:80"])
@pytest.mark.parametrize("form", ["Failed to fetch: `{}`", "An index ({}) is down.", "bad syntax in '{}': no port"])
def test_addresses_are_left_out_of_other_programs_messages(address, form):
    assert without_addresses(form.format(address)) == form.format("[address]")


def test_a_masked_url_can_be_fetched_again():
    masks = Masks(["https://u:p@h.test/to%6Ben/simple/"])
    masked = masks.mask("https://u:p@h.test/token/files/a.whl?key=token")
    assert not {"h.test", "token", "u:p@h.test"} & set(masked.replace("=", "/").split("/"))
    assert masks.unmask(masked) == "https://h.test/to%6Ben/files/a.whl?key=to%6Ben"
