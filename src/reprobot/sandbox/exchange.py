"""The host's side of a run: one request to the driver, and its answer in frames of `name length\\n` and bytes.

Nothing in the answer is trusted: its order, its sizes and its time are all bounded here.
"""

import contextlib
import marshal
import re
import threading
import time
from collections.abc import Iterator
from typing import IO, Protocol, cast, get_args

import msgspec

from reprobot.errors import SandboxError
from reprobot.sandbox import layout
from reprobot.sandbox.layout import MB
from reprobot.sandbox.model import ON_DISK, Failure, Job, Limit, Run, StepRun, UnsupportedJobError
from reprobot.sandbox.notes import read_step

_START_SECONDS = 120
_GRACE_SECONDS = 10
_STEP_FRAMES = ("stdout", "stderr", "events", "crashes", "stack", "status")


class Box(Protocol):
    """One started sandbox, with the driver waiting for its request."""

    own_user_namespace: bool
    """Whether the sandbox has its own user namespace. If so, the driver limits processes with an rlimit."""
    output: IO[bytes]
    """The driver's stdout."""

    def send(self, request: bytes) -> None: ...

    def kill(self) -> None:
        """Ends the sandbox, and so any read of `output`. Safe from any thread, and more than once."""

    def explain_silence(self, out_of_time: bool) -> Limit:
        """The cap that ended the driver before it answered. Raises if no cap did."""


class Exchanges:
    """A sandbox's runs in progress."""

    def __init__(self) -> None:
        self._boxes: set[Box] = set()
        self._closed = False

    def check_open(self) -> None:
        if self._closed:
            raise SandboxError("The sandbox has been closed.")

    def close(self) -> None:
        self._closed = True
        for box in self._boxes.copy():
            box.kill()

    def run(self, job: Job, box: Box) -> Run:
        self._boxes.add(box)
        try:
            self.check_open()
            started = time.time()
            return msgspec.structs.replace(_exchange(job, box), is_traced=job.is_traced, started=started)
        finally:
            self._boxes.discard(box)
            self.check_open()


class _NoAnswerError(Exception):
    """The stream ended, or what came is not what the driver sends."""


def _exchange(job: Job, box: Box) -> Run:
    steps: list[StepRun] = []
    out_of_time = threading.Event()
    try:
        with _deadline(_START_SECONDS, box, threading.Event()):
            box.send(_request(job, box))
            _await_driver(job, box.output)
        with _deadline(job.limits.seconds + _GRACE_SECONDS + (60 if job.collect else 0), box, out_of_time):
            return _read_answer(job, box.output, steps)
    except (_NoAnswerError, OSError, msgspec.DecodeError):
        box.kill()
        return Run(tuple(steps), limit=box.explain_silence(out_of_time.is_set()))


@contextlib.contextmanager
def _deadline(seconds: float, box: Box, passed: threading.Event) -> Iterator[None]:
    """If the block takes longer than `seconds`, sets `passed` and kills the box."""

    def expire() -> None:
        passed.set()
        box.kill()

    timer = threading.Timer(seconds, expire)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _request(job: Job, box: Box) -> bytes:
    request = {
        "commands": [list(command) for command in job.commands],
        "files": layout.files(job),
        "variables": job.variables,
        "mounts": list(job.mounts),
        "collect": job.collect,
        "seconds": job.limits.seconds,
        "memory": job.limits.memory_mb * MB,
        "processes": job.limits.processes,
        "disk": job.limits.disk_mb * MB,
        "output": job.limits.output_mb * MB,
        "watch": "tracer" if job.is_traced else "meter" if job.is_measured else "",
        "home": layout.HOME,
        "hook": layout.HOOK,
        "notes": layout.NOTES,
        "scratch": layout.SCRATCH,
        "on_disk": ON_DISK if job.has_disk else None,
        "own_user_namespace": box.own_user_namespace,
    }
    # Every Python reads version 2 of marshal, which is built in. Nothing is ever unmarshalled on the host.
    return marshal.dumps(request, 2)


def _await_driver(job: Job, output: IO[bytes]) -> None:
    name, content = _read_frame(job, output)
    if name == "refused":
        raise UnsupportedJobError(content.decode(errors="replace"))
    if name != "ready":
        raise _NoAnswerError


def _read_answer(job: Job, output: IO[bytes], steps: list[StepRun]) -> Run:
    """Reads the driver's frames into a Run.

    Fills `steps` as it goes, so the caller has them if the answer breaks off.
    """
    name, content = _read_frame(job, output)
    for command in job.commands:
        if name != _STEP_FRAMES[0]:
            break
        frames = dict([(name, content), *(_read_frame(job, output) for _ in _STEP_FRAMES[1:])])
        if tuple(frames) != _STEP_FRAMES:
            raise _NoAnswerError
        steps.append(read_step(command, job.files, frames))
        name, content = _read_frame(job, output)
    collected = None
    if name == "collected" and job.collect:
        collected = content
        name, content = _read_frame(job, output)
    limit = content.decode(errors="replace") or None
    if name != "end" or limit not in (None, *get_args(Limit)):
        raise _NoAnswerError
    if not limit and len(steps) < len(job.commands) and all(step.exit_code == 0 for step in steps):
        raise _NoAnswerError
    if limit and steps and steps[-1].exit_code != 0:
        # However it looked from inside, the cap is what ended it.
        places = steps[-1].failure.places if steps[-1].failure else ()
        steps[-1] = msgspec.structs.replace(steps[-1], exit_code=None, failure=Failure("limit", limit, places=places))
    return Run(tuple(steps), cast(Limit | None, limit), collected)


def _read_frame(job: Job, output: IO[bytes]) -> tuple[str, bytes]:
    """Reads one frame's name and content. Raises _NoAnswerError if it is malformed, too large or cut short."""
    header = re.fullmatch(rb"([a-z]+) (\d+)\n", output.readline(40))
    if not header:
        raise _NoAnswerError
    name, size = header[1].decode(), int(header[2])
    sizes = {"stdout": job.limits.output_mb * MB, "stderr": job.limits.output_mb * MB, "events": layout.NOTES_BYTES}
    most = job.limits.disk_mb * MB if name == "collected" and job.collect else sizes.get(name, MB)
    if size > most or len(content := output.read(size)) != size:
        raise _NoAnswerError
    return name, content
