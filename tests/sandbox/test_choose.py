import contextlib
import http.server
import threading

import pytest

from reprobot.errors import SandboxError
from reprobot.sandbox import bubblewrap
from reprobot.sandbox.choose import open_sandbox


def chosen(name, cache):
    with contextlib.closing(open_sandbox(name, cache)) as opened:
        return opened.name


@pytest.fixture
def no_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")


@pytest.fixture
def empty_registry(docker_sandbox, monkeypatch):
    """Makes the base image one that a registry on loopback lacks. Gives the requests that the registry got."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("REPROBOT_BASE_IMAGE", f"127.0.0.1:{server.server_port}/absent:1")
        yield requests
        server.shutdown()


def test_docker_is_the_first_choice(docker_sandbox, shared_cache):
    assert chosen(None, shared_cache) == "docker"


def test_bubblewrap_stands_in_without_an_engine(bubblewrap_sandbox, no_engine, shared_cache):
    assert chosen(None, shared_cache) == "bubblewrap"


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


def test_with_neither_the_error_says_how_to_get_each(no_engine, shared_cache, monkeypatch, tmp_path):
    barred = tmp_path / "bin/bwrap"
    barred.parent.mkdir()
    barred.write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1")
    barred.chmod(0o755)
    monkeypatch.setattr(bubblewrap, "_find_bubblewrap", lambda cache: tmp_path)
    with pytest.raises(SandboxError, match=r"no engine.*No permissions.*start a Docker engine.*allow user namespaces"):
        chosen(None, shared_cache)
