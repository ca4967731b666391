"""Against a small channel of our own, served on loopback."""

import functools
import hashlib
import http.server
import io
import json
import os
import socket
import subprocess
import sys
import tarfile
import threading

import pytest
import rattler

from reprobot.cache import conda
from reprobot.errors import IndexUnreachableError

PLACEHOLDER = "/opt/placeholder"
ARCHIVE = "tool-1.0-0.tar.bz2"


@pytest.fixture
def channel(tmp_path, monkeypatch):
    """The folder of the one package, `tool`. It has a link script, and a file that names its prefix."""
    folder = tmp_path / "channel" / str(rattler.Subdir.current())
    record = {"name": "tool", "version": "1.0", "build": "0", "build_number": 0, "depends": [], "subdir": folder.name}
    files = {"where": PLACEHOLDER, "bin/.tool-post-link.sh": f"touch {tmp_path}/script-ran"}
    paths = [{"_path": name, "path_type": "hardlink"} for name in files]
    paths[0] |= {"prefix_placeholder": PLACEHOLDER, "file_mode": "text"}
    files["info/index.json"] = json.dumps(record)
    files["info/paths.json"] = json.dumps({"paths_version": 1, "paths": paths})
    folder.mkdir(parents=True)
    with tarfile.open(folder / ARCHIVE, "w:bz2") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    record["sha256"] = hashlib.sha256((folder / ARCHIVE).read_bytes()).hexdigest()
    (folder / "repodata.json").write_text(json.dumps({"packages": {ARCHIVE: record}}))
    folder.with_name("noarch").mkdir()
    (folder.with_name("noarch") / "repodata.json").write_text('{"packages": {}}')
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("REPROBOT_CONDA_MIRROR", f"http://127.0.0.1:{server.server_port}/channel")
        yield folder
        server.shutdown()


def test_a_prefix_names_its_mount_and_no_link_script_runs(channel, tmp_path):
    prefix = conda.install(["tool"], tmp_path / "cache", mounted_at="/opt/tool")
    assert (prefix / "where").read_text() == "/opt/tool"
    assert (prefix / "bin/.tool-post-link.sh").exists()
    assert not (tmp_path / "script-ran").exists()


def test_a_warm_call_does_not_load_rattler(channel, tmp_path):
    code = "import pathlib, sys; from reprobot.cache import conda; conda.install(['tool'], pathlib.Path(sys.argv[1]))"
    command = [sys.executable, "-c", f"{code}; print('rattler' in sys.modules)", tmp_path / "cache"]
    assert [subprocess.check_output(command) for _ in range(2)] == [b"True\n", b"False\n"]


def test_specs_that_cannot_be_met_are_not_a_network_fault(channel, tmp_path):
    with pytest.raises(conda.UnsolvableError, match="tool=2"):
        conda.install(["tool=2"], tmp_path / "cache")


def test_an_unreachable_channel_is_a_clear_error_without_its_password(dead_port, tmp_path, monkeypatch):
    monkeypatch.setenv("REPROBOT_CONDA_MIRROR", f"http://user:hidden@127.0.0.1:{dead_port}/channel")
    with pytest.raises(IndexUnreachableError, match="REPROBOT_CONDA_MIRROR") as caught:
        conda.install(["tool"], tmp_path)
    assert "hidden" not in str(caught.value)


def test_a_mirrors_token_is_in_no_error_and_nowhere_in_the_cache(channel, tmp_path, monkeypatch):
    (tmp_path / "planted-token").symlink_to(channel.parent)
    mirror = os.environ["REPROBOT_CONDA_MIRROR"].replace("//", "//planted-user:planted-password@")
    monkeypatch.setenv("REPROBOT_CONDA_MIRROR", mirror.replace("channel", "planted-token"))
    assert (conda.install(["tool"], tmp_path / "cache") / "where").exists()
    assert [
        path for path in (tmp_path / "cache").rglob("*") if path.is_file() and b"planted" in path.read_bytes()
    ] == []
    (channel / ARCHIVE).unlink()
    with pytest.raises(IndexUnreachableError) as caught:
        conda.install(["tool"], tmp_path / "other")
    assert "planted" not in str(caught.value)


def test_a_channel_that_stalls_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr(conda, "_PATIENCE_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("REPROBOT_CONDA_MIRROR", f"http://127.0.0.1:{silent.getsockname()[1]}/channel")
        with pytest.raises(IndexUnreachableError, match="no answer in time"):
            conda.install(["tool"], tmp_path)


def test_the_proxy_setting_is_respected(channel, dead_port, tmp_path, monkeypatch):
    for name in ("no_proxy", "NO_PROXY", "http_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{dead_port}")
    with pytest.raises(IndexUnreachableError):
        conda.install(["tool"], tmp_path / "cache")


def test_a_truncated_download_does_not_poison_the_cache(channel, tmp_path):
    whole = (channel / ARCHIVE).read_bytes()
    (channel / ARCHIVE).write_bytes(whole[:-100])
    with pytest.raises(IndexUnreachableError):
        conda.install(["tool"], tmp_path / "cache")
    (channel / ARCHIVE).write_bytes(whole)
    assert (conda.install(["tool"], tmp_path / "cache") / "where").read_text() == conda.PYTHON_PREFIX
