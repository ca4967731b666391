"""reprobot's own Dockerfile, built on the local base and run against the host's engine."""

import json
import os
import ssl
import subprocess
import uuid
from pathlib import Path

import pytest

from tests.support.index import Index

pytestmark = pytest.mark.slow

REPORT = "demo 1.1 on Python 3.11\n\n```python\nimport demo\ndemo.f()\n```\n\n```\nValueError: it is broken\n```\n"
# A network that inspects TLS needs the host's certificates inside too.
TRUSTING = "FROM {}\nCOPY ca.pem /ca.pem\nENV PIP_CERT=/ca.pem SSL_CERT_FILE=/ca.pem\n"


@pytest.fixture(scope="module")
def own_image(docker_sandbox, base_image, tmp_path_factory):
    name, folder = f"reprobot-test-{uuid.uuid4().hex}", tmp_path_factory.mktemp("base")
    (folder / "ca.pem").write_bytes(Path(ssl.get_default_verify_paths().cafile).read_bytes())
    (folder / "Dockerfile").write_text(TRUSTING.format(base_image))
    try:
        subprocess.run(["docker", "build", "-t", f"{name}:base", folder], check=True)
        arguments = ["--network=host", "--force-rm", "--build-arg", f"BASE_IMAGE={name}:base", "-t", name]
        subprocess.run(["docker", "build", *arguments, Path(__file__).parents[2]], check=True)
        yield name
    finally:
        subprocess.run(["docker", "rmi", name, f"{name}:base"], capture_output=True)


def reprobot(image, cache_mount, cache):
    socket = os.environ.get("DOCKER_HOST", "/var/run/docker.sock").removeprefix("unix://")
    with Index() as index:
        index.add("demo", "1.0", "2023-01-01", "def f(): pass")
        index.add("demo", "1.1", "2023-02-01", "def f(): raise ValueError('it is broken')")
        options = ["--rm", "-i", "--network=host", "-v", f"{socket}:/var/run/docker.sock", "-v", cache_mount]
        # As the tests' own user, who can then remove the cache.
        options += [f"--user={os.getuid()}", f"--group-add={Path(socket).stat().st_gid}"]
        for variable in (f"REPROBOT_CACHE_DIR={cache}", f"UV_DEFAULT_INDEX={index.url}", "REPROBOT_BASE_IMAGE"):
            options += ["-e", variable]
        command = ["docker", "run", *options, image, "run", "-", "--package", "demo", "--sandbox", "docker", "--json"]
        return subprocess.run(command, input=REPORT, capture_output=True, text=True)


def test_it_runs_the_main_job_against_the_hosts_engine(own_image, tmp_path):
    finished = reprobot(own_image, f"{tmp_path}:{tmp_path}", tmp_path)
    assert finished.returncode == 0, finished.stderr
    findings = json.loads(finished.stdout)
    assert (findings["status"], findings["last_good"], findings["first_bad"]) == ("reproduced", "1.0", "1.1")


def test_a_cache_at_another_path_is_refused_with_the_fix(own_image, tmp_path):
    finished = reprobot(own_image, f"{tmp_path}:{tmp_path}-elsewhere", f"{tmp_path}-elsewhere")
    assert finished.returncode == 8
    assert "mount the cache at the path that it has on the host" in finished.stderr
