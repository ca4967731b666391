"""Picks the sandbox. There is no way to run without one."""

import hashlib
import sys
import time
from pathlib import Path

from reprobot.cache import store
from reprobot.errors import SandboxError
from reprobot.sandbox.model import Sandbox, SandboxName

GET_DOCKER = "start a Docker engine that this user may use, and let it pull the base image or set REPROBOT_BASE_IMAGE"
GET_BUBBLEWRAP = (
    "allow user namespaces (sysctl user.max_user_namespaces above 0; "
    "on Ubuntu also kernel.apparmor_restrict_unprivileged_userns=0)"
)

_PULL_AGAIN_SECONDS = 3600


def open_sandbox(name: SandboxName | None, cache: Path) -> Sandbox:
    """The named sandbox. With no name, Docker where it can be had, else bubblewrap."""
    if sys.platform != "linux":
        raise SandboxError("Reports run on Linux only; elsewhere, run reprobot from its own Docker image.")
    reasons = []
    if name != "bubblewrap":
        try:
            return open_docker(cache, insist=name == "docker")
        except SandboxError as error:
            reasons.append(f"Docker cannot be used ({str(error).rstrip('.')})")
    if name != "docker":
        from reprobot.sandbox.bubblewrap import BubblewrapSandbox

        try:
            return BubblewrapSandbox(cache)
        except SandboxError as error:
            reasons.append(f"bubblewrap cannot be used ({error})")
    raise SandboxError(f"{' and '.join(reasons)}; for Docker, {GET_DOCKER}; for bubblewrap, {GET_BUBBLEWRAP}.")


def open_docker(cache: Path, insist: bool = True) -> Sandbox:
    """Unless we insist, a pull that failed lately is not tried again: it can take a long time to fail."""
    from reprobot.sandbox import engine
    from reprobot.sandbox.docker import DockerSandbox

    api, name = engine.connect(), engine.base_image()
    failure = cache / "sandbox" / f".no-pull-{hashlib.sha256(name.encode()).hexdigest()[:12]}"
    failed_lately = failure.exists() and time.time() - failure.stat().st_mtime < _PULL_AGAIN_SECONDS
    with engine.talking():
        if failed_lately and not insist and not engine.find_image(api, name):
            raise SandboxError(f"the image {name} could not be pulled within the last hour")
        try:
            return DockerSandbox(api, engine.get_image(api, name), cache)
        except engine.PullError as error:
            with store.writing(cache):
                failure.parent.mkdir(parents=True, exist_ok=True)
                failure.touch()
            raise SandboxError(str(error)) from error
