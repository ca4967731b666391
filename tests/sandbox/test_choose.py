import contextlib
import http.server
import io
import tarfile
import threading
import time
import uuid

import pytest

from reprobot.cli import main
from reprobot.errors import SandboxError
from reprobot.sandbox import bubblewrap, engine
from reprobot.sandbox.choose import open_sandbox
from tests.support.index import Index


def chosen(name, cache):
    with contextlib.closing(open_sandbox(name, cache)) as opened:
        return opened.name


@pytest.fixture
def no_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")


@contextlib.contextmanager
def answering(status, body=b""):
    """A server on loopback with one answer. Gives its address and the requests that it got."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", requests
        server.shutdown()


@pytest.fixture
def empty_registry(docker_sandbox, monkeypatch):
    """Makes the base image one that a registry on loopback lacks. Gives the requests that the registry got."""
    with answering(404) as (address, requests):
        monkeypatch.setenv("REPROBOT_BASE_IMAGE", f"{address}/absent:1")
        yield requests


@pytest.fixture
def podman(monkeypatch):
    version = b'{"Components": [{"Name": "Podman Engine"}], "Version": "5.8.2", "ApiVersion": "1.44"}'
    with answering(200, version) as (address, _):
        monkeypatch.setenv("DOCKER_HOST", f"tcp://{address}")
        yield


@pytest.fixture
def unstartable_image(docker_sandbox, monkeypatch):
    """Makes the base image an empty one, so that the engine answers but refuses to start a container."""
    name, archive = f"reprobot-test-{uuid.uuid4().hex}", io.BytesIO()
    tarfile.open(fileobj=archive, mode="w").close()
    with contextlib.closing(engine.connect()) as api:
        api.import_image_from_data(archive.getvalue(), repository=name)
        monkeypatch.setenv("REPROBOT_BASE_IMAGE", name)
        yield
        api.remove_image(name, force=True)


@pytest.fixture
def no_namespaces(monkeypatch, tmp_path):
    """A test cannot change the kernel's settings, so bubblewrap is a script that fails, and they are in `tmp_path`."""
    barred = tmp_path / "bin/bwrap"
    barred.parent.mkdir()
    barred.write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1")
    barred.chmod(0o755)
    monkeypatch.setattr(bubblewrap, "_find_bubblewrap", lambda cache: tmp_path)
    monkeypatch.setattr(bubblewrap, "_SYSCTLS", tmp_path)


def test_docker_is_the_first_choice(docker_sandbox, shared_cache):
    assert chosen(None, shared_cache) == "docker"


def test_bubblewrap_stands_in_without_an_engine(bubblewrap_sandbox, no_engine, shared_cache):
    assert chosen(None, shared_cache) == "bubblewrap"


def test_bubblewrap_stands_in_and_says_why_when_no_container_starts(
    bubblewrap_sandbox, unstartable_image, shared_cache, capsys
):
    assert chosen(None, shared_cache) == "bubblewrap"
    said = capsys.readouterr().err
    assert "the engine does not start a sandbox container" in said
    assert "executable file not found" in said


def test_podman_is_not_taken_for_docker(bubblewrap_sandbox, podman, shared_cache, capsys):
    assert chosen(None, shared_cache) == "bubblewrap"
    assert "the engine is Podman" in capsys.readouterr().err
    with pytest.raises(SandboxError, match="the engine is Podman"):
        chosen("docker", shared_cache)


def test_the_doctor_names_the_sandbox_that_would_be_chosen(bubblewrap_sandbox, unstartable_image, monkeypatch, capsys):
    with Index() as index:
        index.point_at(monkeypatch)
        assert main(["doctor"]) == 0
    assert capsys.readouterr().out.endswith("Reports will run in bubblewrap.\n")


def test_an_engine_that_started_a_container_is_not_tried_each_time(docker_sandbox, tmp_path, monkeypatch):
    label, since = uuid.uuid4().hex, int(time.time())
    monkeypatch.setenv("REPROBOT_RUN_LABEL", label)
    assert [chosen(None, tmp_path), chosen(None, tmp_path)] == ["docker", "docker"]
    filters = {"label": f"{engine.LABEL}={label}", "event": "start"}
    with contextlib.closing(engine.connect()) as api:
        assert len(list(api.events(since=since, until=int(time.time()) + 1, filters=filters, decode=True))) == 1


def test_a_named_sandbox_is_never_swapped(no_engine, shared_cache):
    with pytest.raises(SandboxError, match="no engine answers"):
        chosen("docker", shared_cache)


def test_a_failed_pull_is_tried_again_only_when_docker_is_asked_for(bubblewrap_sandbox, empty_registry, tmp_path):
    assert chosen(None, tmp_path) == "bubblewrap"
    assert empty_registry
    empty_registry.clear()
    assert chosen(None, tmp_path) == "bubblewrap"
    assert not empty_registry
    with pytest.raises(SandboxError, match="cannot be pulled"):
        chosen("docker", tmp_path)
    assert empty_registry


def test_with_neither_the_error_says_how_to_get_each(no_engine, no_namespaces, shared_cache):
    with pytest.raises(SandboxError, match=r"no engine.*No permissions.*start a Docker engine.*allow user namespaces"):
        chosen(None, shared_cache)


def test_where_apparmor_bars_bubblewrap_the_error_names_it_and_both_fixes(no_namespaces, shared_cache, tmp_path):
    setting = tmp_path / "kernel/apparmor_restrict_unprivileged_userns"
    setting.parent.mkdir()
    setting.write_text("1\n")
    with pytest.raises(SandboxError, match=rf"AppArmor bars.*choose Docker.*sysctl -w kernel\.{setting.name}=0"):
        chosen("bubblewrap", shared_cache)
    assert setting.read_text() == "1\n"
