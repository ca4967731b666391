"""Picks the sandbox. There is no way to run without one."""

import hashlib
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from reprobot.cache import store
from reprobot.errors import SandboxError
from reprobot.sandbox.model import Sandbox, SandboxName

if TYPE_CHECKING:
    from reprobot.sandbox.docker import DockerSandbox

_DOCKER_ADVICE = (
    "start a Docker engine that this user may use, and let it pull the base image or set REPROBOT_BASE_IMAGE"
)

_REMEMBER_SECONDS = 3600


def _say(line: str) -> None:
    print(f"reprobot: {line}", file=sys.stderr, flush=True)


def open_sandbox(name: SandboxName | None, cache: Path, say: Callable[[str], None] = _say) -> Sandbox:
    """The named sandbox. With no name, Docker where a container starts, else bubblewrap, and `say` is told why."""
    if sys.platform != "linux":
        raise SandboxError("Reports run on Linux only; elsewhere, run reprobot from its own Docker image.")
    reasons = []
    if name != "bubblewrap":
        try:
            return open_docker(cache, insist=name == "docker")
        except SandboxError as error:
            reasons.append(f"Docker cannot be used ({str(error).rstrip('.')})")
    if name == "docker":
        raise SandboxError(f"{reasons[0]}; {_DOCKER_ADVICE}.")
    from reprobot.sandbox.bubblewrap import BubblewrapSandbox

    try:
        sandbox = BubblewrapSandbox(cache)
    except SandboxError as error:
        reasons.append(f"bubblewrap cannot be used ({error})")
        other_way = "choose Docker as the sandbox" if name else _DOCKER_ADVICE
        raise SandboxError(f"{' and '.join(reasons)}; {other_way}, or {bubblewrap_advice()}.") from error
    for reason in reasons:
        say(f"{reason}, so bubblewrap is used")
    return sandbox


def bubblewrap_advice() -> str:
    """Advice for an error message: what the user can do to make bubblewrap work here."""
    from reprobot.sandbox.bubblewrap import APPARMOR_SYSCTL, is_barred_by_apparmor

    if is_barred_by_apparmor():
        return f"allow user namespaces for every program on this machine with `sudo sysctl -w {APPARMOR_SYSCTL}=0`"
    return "allow user namespaces (sysctl user.max_user_namespaces above 0)"


def open_docker(cache: Path, insist: bool = True) -> "DockerSandbox":
    """The Docker sandbox. Raises SandboxError if it cannot be used.

    Without `insist`, it also starts a trial container, while bubblewrap can still be chosen. For an hour, it repeats
    neither a trial that worked nor a pull that failed.
    """
    from reprobot.sandbox import engine
    from reprobot.sandbox.docker import DockerSandbox

    api, name = engine.connect(), engine.base_image()
    started = _Timestamp(cache, "started", f"{os.environ.get('DOCKER_HOST')} {engine.checked_version(api)} {name}")
    failure = _Timestamp(cache, "no-pull", name)
    with engine.as_sandbox_errors():
        if failure.is_recent() and not insist and not engine.find_image(api, name):
            raise SandboxError(f"the image {name} could not be pulled within the last hour")
        try:
            sandbox = DockerSandbox(api, engine.get_image(api, name), cache)
        except engine.PullError as error:
            failure.write()
            raise SandboxError(str(error)) from error
    if not insist and not started.is_recent():
        sandbox.check_container_starts()
        started.write()
    return sandbox


class _Timestamp:
    """An empty file in the cache, whose date says when something last happened."""

    def __init__(self, cache: Path, event: str, subject: str) -> None:
        self._cache = cache
        self._path = cache / "sandbox" / f".{event}-{hashlib.sha256(subject.encode()).hexdigest()[:12]}"

    def is_recent(self) -> bool:
        return self._path.exists() and time.time() - self._path.stat().st_mtime < _REMEMBER_SECONDS

    def write(self) -> None:
        with store.writing(self._cache):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch()
