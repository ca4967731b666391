"""Fixtures for every suite: one cache, the sandboxes, and a guard that keeps tests away from the real GitHub."""

import contextlib
import os
import socket

import pytest
from hypothesis import settings

from reprobot.cache import conda
from reprobot.cache.store import cache_dir as default_cache_dir
from reprobot.errors import SandboxError
from reprobot.sandbox.choose import open_sandbox
from tests.support.base_image import find_or_make_base_image

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def dead_port():
    """A loopback port that refuses connections. It stays bound, so that nothing else can take it."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture(scope="session", autouse=True)
def no_real_github(dead_port):
    """A test that needs GitHub or a download sets these to its stand-in."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("GITHUB_", "INPUT_")) or name == "GH_TOKEN"]:
            patch.delenv(name)
        for name in ("GITHUB_API_URL", "GITHUB_SERVER_URL", "GITHUB_GRAPHQL_URL"):
            patch.setenv(name, f"http://127.0.0.1:{dead_port}")
        patch.setenv("REPROBOT_DOWNLOAD_MIRROR", f"http://127.0.0.1:{dead_port}")
        yield


@pytest.fixture(scope="session", autouse=True)
def shared_cache():
    """The cache of all tests and workers, kept between sessions: REPROBOT_CACHE_DIR, else one beside the user's."""
    folder = default_cache_dir()
    if not os.environ.get("REPROBOT_CACHE_DIR"):
        folder = folder.with_name("reprobot-tests")
    folder.mkdir(parents=True, exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REPROBOT_CACHE_DIR", str(folder))
        patch.delenv("REPROBOT_CACHE_GB", raising=False)
        yield folder


@pytest.fixture(scope="session")
def base_image(shared_cache):
    """The base image's name, also set as REPROBOT_BASE_IMAGE. Skips without Docker."""
    try:
        name = find_or_make_base_image(shared_cache)
    except SandboxError as error:
        _without_docker(error)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REPROBOT_BASE_IMAGE", name)
        yield name


@pytest.fixture(scope="session")
def docker_sandbox(base_image, shared_cache):
    try:
        opened = open_sandbox("docker", shared_cache)
    except SandboxError as error:
        _without_docker(error)
    with contextlib.closing(opened):
        yield opened


@pytest.fixture(scope="session")
def bubblewrap_sandbox(shared_cache):
    try:
        opened = open_sandbox("bubblewrap", shared_cache)
    except SandboxError as error:
        pytest.skip(str(error))
    with contextlib.closing(opened):
        yield opened


@pytest.fixture(scope="session", params=["docker", "bubblewrap"])
def sandbox(request):
    return request.getfixturevalue(f"{request.param}_sandbox")


@pytest.fixture(scope="session")
def any_sandbox(request):
    """The cheapest that works."""
    try:
        return request.getfixturevalue("bubblewrap_sandbox")
    except pytest.skip.Exception:
        return request.getfixturevalue("docker_sandbox")


@pytest.fixture(scope="session")
def python_prefix(shared_cache):
    """Python 3.11, to mount at conda.PYTHON_PREFIX."""
    return conda.install(["python=3.11"], shared_cache)


def _without_docker(error):
    if os.environ.get("REPROBOT_REQUIRE_DOCKER") == "1":
        pytest.fail(f"REPROBOT_REQUIRE_DOCKER is set, but: {error}")
    pytest.skip(f"needs Docker: {error}")
