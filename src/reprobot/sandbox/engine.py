"""The Docker engine itself: reaching it, its images, and containers that were left behind."""

import contextlib
import os
import time
from collections.abc import Iterator, Sequence
from typing import Any

import docker
import requests
import urllib3
from docker.errors import APIError, DockerException, NotFound

from reprobot.addresses import without_addresses
from reprobot.errors import SandboxError
from reprobot.text import one_line

DEFAULT_BASE_IMAGE = "debian:bookworm-slim"
LABEL = "reprobot.run"
"""The label on every container of reprobot's. Its value is REPROBOT_RUN_LABEL, where that is set."""

REQUEST_ERRORS = (DockerException, requests.RequestException, urllib3.exceptions.HTTPError)
"""All that a request to the engine can raise."""

_CONNECT_SECONDS = 10
_REQUEST_SECONDS = 120
_REMOVAL_SECONDS = 10
_ABANDONED_SECONDS = 600


class PullError(Exception):
    """The engine answers, but has no such image and cannot get it."""


def base_image() -> str:
    return os.environ.get("REPROBOT_BASE_IMAGE") or DEFAULT_BASE_IMAGE


def connect() -> docker.APIClient:
    try:
        api = docker.from_env(timeout=_CONNECT_SECONDS, max_pool_size=64).api
    except REQUEST_ERRORS as error:
        denied = "Permission denied" in str(error)
        raise SandboxError("this user may not use the engine's socket" if denied else "no engine answers") from error
    api.timeout = _REQUEST_SECONDS
    return api


@contextlib.contextmanager
def as_sandbox_errors() -> Iterator[None]:
    """Turns the engine's refusal or absence into a SandboxError."""
    try:
        yield
    except APIError as error:
        raise SandboxError(f"The Docker engine refused a request ({explanation(error)}).") from error
    except REQUEST_ERRORS as error:
        raise SandboxError("The Docker engine stopped answering; start it and run again.") from error


def checked_version(api: docker.APIClient) -> str:
    """The engine's version, unless it is Podman.

    Podman 5.8 refuses the sandbox's tmpfs options. Given others, it lets a snippet make user namespaces, adds writable
    folders with no cap, and starts a container that asks for a GPU without one.
    """
    with as_sandbox_errors():
        about = api.version()
    if any("Podman" in part["Name"] for part in about.get("Components") or ()):
        raise SandboxError("the engine is Podman, which does not isolate a snippet as Docker does")
    return str(about["Version"])


def explanation(error: APIError) -> str:
    return one_line(str(error.explanation), 300)


def find_image(api: docker.APIClient, name: str) -> dict[str, Any] | None:
    try:
        return dict(api.inspect_image(name))  # type: ignore[no-untyped-call]
    except NotFound:
        return None


def get_image(api: docker.APIClient, name: str) -> dict[str, Any]:
    """The image's description, after a pull if the engine lacks it."""
    try:
        if image := find_image(api, name):
            return image
        # A pull that fails midway still answers 200, and tells only in its stream.
        errors = [event["error"] for event in api.pull(name, stream=True, decode=True) if "error" in event]
    except APIError as error:
        errors = [explanation(error)]
    if not errors and (image := find_image(api, name)):
        return image
    raise PullError(f"the image {name} cannot be pulled: {one_line(without_addresses(' '.join(errors)))}")


def remove_containers(label: str) -> int:
    """Removes the containers of runs that had this REPROBOT_RUN_LABEL, and says how many. With no engine, none."""
    try:
        api = connect()
    except SandboxError:
        return 0
    with as_sandbox_errors(), contextlib.closing(api):
        return remove_labelled(api, f"{LABEL}={label}")


def remove_labelled(api: docker.APIClient, label: str) -> int:
    """Removes the containers with this `name=value` label, waits until they are gone, and says how many there were."""
    found = containers = api.containers(all=True, quiet=True, filters={"label": label})
    give_up = time.monotonic() + _REMOVAL_SECONDS
    while containers and time.monotonic() < give_up:
        _remove(api, containers)
        time.sleep(0.01)
        containers = api.containers(all=True, quiet=True, filters={"label": label})
    return len(found)


def remove_abandoned(api: docker.APIClient, label: str = LABEL, seconds: float = _ABANDONED_SECONDS) -> None:
    """Removes old containers that were created and never started, as when reprobot was killed in between.

    A container that did start removes itself when it ends.
    """
    unstarted = api.containers(all=True, filters={"label": label, "status": "created"})
    _remove(api, [container for container in unstarted if container["Created"] < time.time() - seconds])


def _remove(api: docker.APIClient, containers: Sequence[dict[str, Any]]) -> None:
    for container in containers:
        # The engine refuses when it is removing the container already.
        with contextlib.suppress(APIError):
            api.remove_container(container["Id"], force=True, v=True)
