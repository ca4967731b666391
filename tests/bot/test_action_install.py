"""The action's install step, with real pip and uv, on a runner that reaches nothing but its mirror."""

import base64
import hashlib
import io
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml
from uv import find_uv_bin

from tests.support.index import Index, wheel_files

ACTION = Path(__file__).parents[2] / "action.yml"


def uv_wheel():
    """A small wheel whose program starts the real uv."""
    program = {"uv-1.0.data/scripts/uv": f'#!/bin/sh\nexec {find_uv_bin()} "$@"\n'}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as wheel:
        for path, text in wheel_files("uv", "1.0", None, files=program).items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100755 << 16
            wheel.writestr(entry, text)
    return buffer.getvalue()


@pytest.fixture
def mirror():
    with Index(as_html=True) as index:
        index.files[index.add("uv", "1.0", source=None)].content = uv_wheel()
        index.add("helper", "1.0")
        index.authorization = "Basic " + base64.b64encode(b"planted-user:planted-password").decode()
        index.address = index.url.replace("//", "//planted-user:planted-password@")
        yield index


@pytest.fixture
def install(mirror, tmp_path, dead_port):
    """Runs the step. Gives its log, and whether the requirements were installed."""
    pins = [
        f"{file.name}==1.0 \\\n    --hash=sha256:{hashlib.sha256(file.content).hexdigest()}\n"
        for file in mirror.files.values()
    ]
    (tmp_path / "requirements.txt").write_text("".join(pins))
    script = yaml.safe_load(ACTION.read_text())["runs"]["steps"][0]["run"]

    def install(pip_conf="", **variables):
        (tmp_path / ".pip").mkdir()
        (tmp_path / ".pip/pip.conf").write_text(pip_conf)
        runner = dict.fromkeys(("HOME", "RUNNER_TEMP", "GITHUB_ACTION_PATH"), str(tmp_path)) | {
            "GITHUB_OUTPUT": str(tmp_path / "outputs"),
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
            "HTTPS_PROXY": f"http://127.0.0.1:{dead_port}",
            "PIP_RETRIES": "0",
            "UV_HTTP_RETRIES": "0",
        }
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
        done = subprocess.run(command, env=runner | variables, capture_output=True, text=True)
        log = done.stdout + done.stderr
        for secret in ("planted", mirror.prefix[1:], "127.0.0.1"):
            assert secret not in log
        is_installed = any(tmp_path.glob("reprobot-install.*/venv/lib/*/site-packages/helper"))
        assert is_installed == (done.returncode == 0), log
        return log, is_installed

    return install


@pytest.mark.parametrize(
    "pip_conf",
    ["[global]\nindex-url = {mirror}", "[global]\nindex-url = {dead}\n[install]\nindex_url = {mirror}"],
    ids=["global", "install"],
)
def test_the_mirror_in_pip_conf_is_used(install, mirror, dead_port, pip_conf):
    assert install(pip_conf.format(mirror=mirror.address, dead=f"http://127.0.0.1:{dead_port}")) == ("", True)


def test_the_mirror_in_the_variable_comes_before_pip_conf(install, mirror, dead_port):
    assert install(f"[global]\nindex-url = http://127.0.0.1:{dead_port}", PIP_INDEX_URL=mirror.address) == ("", True)


def test_extra_indexes_are_used(install, mirror):
    with Index() as other:
        other.add("helper", "0.9")
        pip_conf = f"[global]\nindex-url = {other.url}\nextra-index-url =\n  {other.url}\n  {mirror.address}"
        assert install(pip_conf) == ("", True)


def test_a_folder_of_wheels_is_used_in_place_of_an_index(install, mirror, tmp_path):
    for name, file in mirror.files.items():
        (tmp_path / name).write_bytes(file.content)
    assert install(PIP_NO_INDEX="1", PIP_FIND_LINKS=str(tmp_path)) == ("", True)


@pytest.mark.parametrize(
    ("path", "fault", "cause"),
    [
        ("/uv-", 403, "HTTP error 403"),
        ("/uv-", "garble", "DO NOT MATCH THE HASHES"),
        ("/helper-", 403, "Forbidden"),
        ("/helper/", 404, "not found"),
    ],
)
def test_a_failure_is_told_without_the_mirrors_address(install, mirror, path, fault, cause):
    mirror.faults[path] = fault
    log, is_installed = install(PIP_INDEX_URL=mirror.address)
    assert not is_installed
    assert cause in log
    assert "Cannot install reprobot" in log
