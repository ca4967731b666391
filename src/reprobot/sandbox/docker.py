"""The Docker sandbox: one container for each job."""

import contextlib
import functools
import io
import os
import socket
import struct
import tempfile
import time
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from docker import APIClient
from docker.errors import APIError
from docker.types import DeviceRequest, LogConfig, Mount

from reprobot.cache import store
from reprobot.errors import SandboxError
from reprobot.sandbox import engine, layout
from reprobot.sandbox.exchange import Exchanges
from reprobot.sandbox.model import ON_DISK, WORK, Job, Limit, Run, SandboxName, UnsupportedJobError
from reprobot.text import one_line

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_OWNER_LABEL = "reprobot.sandbox"
_IN_CONTAINER_FILES = ("/.dockerenv", "/run/.containerenv")
"""Files that exist where reprobot itself runs in a container."""
_STDOUT = 1


class DockerSandbox:
    def __init__(self, api: APIClient, base_image: Mapping[str, Any], cache: Path) -> None:
        self._api = api
        self._base_image = base_image
        self._cache = cache.resolve()
        self._exchanges = Exchanges()
        owner = uuid.uuid4().hex
        self._labels = {engine.LABEL: os.environ.get("REPROBOT_RUN_LABEL") or owner, _OWNER_LABEL: owner}
        with engine.as_sandbox_errors():
            engine.remove_abandoned(api)
            if os.environ.get("DOCKER_HOST") or any(Path(mark).exists() for mark in _IN_CONTAINER_FILES):
                self.check_cache_is_shared()

    @property
    def name(self) -> SandboxName:
        return "docker"

    def has_gpu(self) -> bool:
        return self._can_start_with_gpu

    def run(self, job: Job) -> Run:
        self._exchanges.check_open()
        if job.gpu and not self.has_gpu():
            raise UnsupportedJobError("Docker has no NVIDIA GPU here, or lacks the NVIDIA container toolkit")
        with engine.as_sandbox_errors():
            container = self._create(job, layout.driver_command(job), layout.mounts(job, self._cache))
            try:
                with contextlib.closing(_ContainerBox(self._api, container)) as box:
                    self._start(job, container)
                    return self._exchanges.run(job, box)
            except BaseException:
                self._remove(container)
                self._exchanges.check_open()
                raise

    def close(self) -> None:
        self._exchanges.close()
        with contextlib.suppress(*engine.REQUEST_ERRORS):
            engine.remove_labelled(self._api, f"{_OWNER_LABEL}={self._labels[_OWNER_LABEL]}")

    def check_cache_is_shared(self) -> None:
        """Raises SandboxError unless the engine sees the cache at the same path, which every mount relies on."""
        with store.writing(self._cache):
            self._cache.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._cache, prefix=".probe-") as probe, engine.as_sandbox_errors():
                self._remove(self._create(Job("true", ()), ["true"], {"/probe": Path(probe.name)}))

    def check_container_starts(self) -> None:
        """Raises SandboxError if the engine, though it answers, refuses a container with the sandbox's options."""
        with engine.as_sandbox_errors():
            try:
                self._start_empty_container(gpu=False)
            except APIError as error:
                raise SandboxError(
                    f"the engine does not start a sandbox container: {engine.explanation(error)}"
                ) from error

    @functools.cached_property
    def _can_start_with_gpu(self) -> bool:
        # Only trying tells: `docker info` does not list GPUs, nor does /dev where reprobot runs in a container.
        with engine.as_sandbox_errors():
            try:
                self._start_empty_container(gpu=True)
            except APIError:
                return False
        return True

    def _start_empty_container(self, gpu: bool) -> None:
        container = self._create(Job("true", (), gpu=gpu), ["true"], {})
        try:
            self._api.start(container)
        finally:
            self._remove(container)

    def _create(self, job: Job, command: Sequence[str], mounts: Mapping[str, Path]) -> str:
        try:
            image = engine.get_image(self._api, job.image) if job.image else self._base_image
            created = self._api.create_container(
                image["Id"],
                entrypoint=list(command),
                user=f"{layout.USER}:{layout.USER}",
                working_dir=WORK,
                hostname=layout.HOSTNAME,
                environment=layout.VARIABLES | _gpu_variables(job),
                labels=self._labels,
                # The engine closes stdin when we go away, and the driver then ends.
                stdin_open=True,
                network_disabled=True,
                healthcheck={"test": ["NONE"]},
                use_config_proxy=False,
                host_config=self._host_config(job, image, mounts),
            )
        except engine.PullError as error:
            raise UnsupportedJobError(str(error)) from error
        except APIError as error:
            if "source path does not exist" not in str(error) or not all(map(Path.exists, mounts.values())):
                raise
            raise SandboxError(
                f"The Docker engine does not see this machine's files; in a container, mount the cache at the path "
                f"that it has on the host, as in `-v {self._cache}:{self._cache} -e REPROBOT_CACHE_DIR={self._cache}`."
            ) from error
        return str(created["Id"])

    def _host_config(self, job: Job, image: Mapping[str, Any], mounts: Mapping[str, Path]) -> Any:
        # An image's VOLUME would be a writable folder on the host's disk, with no cap.
        volumes = dict.fromkeys((image.get("Config") or {}).get("Volumes") or (), "ro")
        # `mode=1777` cannot replace the owner: runc 1.1.5 gives a tmpfs the mode of the folder below it.
        options = f"exec,uid={layout.USER},gid={layout.USER}"
        scratch = {path: f"{options},size={size}" for path, size in layout.scratch_sizes(job.limits).items()}
        binds = [Mount(inside, str(source), "bind", read_only=True) for inside, source in mounts.items()]
        # An anonymous volume is removed with the container. It gets the mode of the image's folder: anyone may write.
        disk = [Mount(ON_DISK, None, "volume")] if job.has_disk else []
        return self._api.create_host_config(
            network_mode="none",
            read_only=True,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            mounts=binds + disk,
            tmpfs=volumes | scratch,
            mem_limit=job.limits.memory_mb * layout.MB,
            memswap_limit=job.limits.memory_mb * layout.MB,
            pids_limit=job.limits.processes + 1,
            device_requests=[DeviceRequest(count=-1, capabilities=[["gpu"]])] if job.gpu else None,
            log_config=LogConfig(type="none"),
            init=False,
            auto_remove=True,
        )

    def _start(self, job: Job, container: str) -> None:
        try:
            self._api.start(container)
        except APIError as error:
            if job.image and job.python in str(error):
                raise UnsupportedJobError(f"the image {job.image} cannot run {job.python}") from error
            raise

    def _remove(self, container: str) -> None:
        with contextlib.suppress(*engine.REQUEST_ERRORS):
            self._api.remove_container(container, force=True, v=True)


def _gpu_variables(job: Job) -> dict[str, str]:
    if job.gpu:
        return {"NVIDIA_DRIVER_CAPABILITIES": "compute,utility"}
    # A CUDA image asks for every GPU, and gets them where NVIDIA's runtime is the default.
    return {"NVIDIA_VISIBLE_DEVICES": "void"} if job.image else {}


class _ContainerBox:
    """A container with its streams attached. Implements `exchange.Box`."""

    own_user_namespace = False

    def __init__(self, api: APIClient, container: str) -> None:
        self._api = api
        self._container = container
        self._since = int(time.time()) - 1
        self._attached: Any = api.attach_socket(container, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
        # The SDK gives a TLS socket as it is, and a plain one wrapped for reading only.
        self._socket: socket.socket = getattr(self._attached, "_sock", self._attached)
        self._socket.settimeout(None)
        self._stream = _Stdout(self._socket.makefile("rb"))
        self.output: IO[bytes] = io.BufferedReader(self._stream)

    def send(self, request: bytes) -> None:
        self._socket.sendall(request)

    def kill(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        with contextlib.suppress(*engine.REQUEST_ERRORS):
            self._api.kill(self._container)

    def explain_silence(self, out_of_time: bool) -> Limit:
        # Ask the engine even after a timeout. If the engine is down, this raises, and no hang is reported.
        filters = {"container": self._container, "event": "oom"}
        if list(self._api.events(since=self._since, until=round(time.time() + 1), filters=filters, decode=True)):
            return "memory"
        if out_of_time:
            return "time"
        complaint = one_line(self._stream.stderr.decode(errors="replace").strip().rpartition("\n")[2])
        raise SandboxError(f"The container ended without an answer ({complaint or 'it was stopped from outside'}).")

    def close(self) -> None:
        self._stream.close()
        self._attached._response.close()
        self._socket.close()


class _Stdout(io.RawIOBase):
    """A container's stdout. The engine sends both streams in chunks, each after its stream's number and its size."""

    def __init__(self, chunks: io.BufferedIOBase) -> None:
        self.stderr = b""
        self._chunks = chunks
        self._left = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        while not self._left:
            header = self._chunks.read(8)
            if len(header) < 8:
                return 0
            stream, size = struct.unpack(">BxxxL", header)
            if stream == _STDOUT:
                self._left = size
            else:
                self.stderr = (self.stderr + self._chunks.read(size))[-4096:]
        size = self._chunks.readinto(memoryview(buffer)[: self._left])
        self._left -= size
        return size

    def close(self) -> None:
        self._chunks.close()
        super().close()
