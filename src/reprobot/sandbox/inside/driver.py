"""The first process of a sandbox. It reads one request, runs its commands, and answers in frames.

As process 1 it takes no signal from a snippet, inherits every orphan, and ends everything by ending.
"""

import marshal
import os
import resource
import signal
import stat
import sys

from .caps import Caps
from .step import Process, end_all_others, set_traceable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def main() -> None:
    if os.getpid() != 1:
        sys.exit("The driver signals every process that it can see, so it runs only as a sandbox's first process.")
    request = marshal.load(sys.stdin.buffer)
    _protect()
    try:
        _prepare(request)
    except (OSError, ValueError) as error:
        _send("refused", os.fsencode(f"the sandbox could not be set up: {error}"))
        return
    _send("ready")
    limit = _run(request, Caps(request))
    end_all_others()
    if request["collect"] and limit in (None, "time"):
        limit = _collect(request["collect"], request["disk"]) or limit
    _send("end", (limit or "").encode())


def _protect() -> None:
    """Keeps a snippet, which is the same user, from tracing this process or writing to its output."""
    set_traceable(False)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # One byte, because the kernel ignores a limit of zero where it pipes core dumps to a program on the host.
    core = 1 if resource.getrlimit(resource.RLIMIT_CORE)[1] else 0
    resource.setrlimit(resource.RLIMIT_CORE, (core, core))
    os.umask(0o022)


def _prepare(request: "dict[str, Any]") -> None:
    for path in request["mounts"]:
        # An unreadable mount would otherwise show as a missing module.
        os.close(os.open(path, os.O_RDONLY))
    os.makedirs(request["home"])
    for name, content in request["files"].items():
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        with open(name, "wb") as file:
            file.write(content)


def _run(request: "dict[str, Any]", caps: Caps) -> "str | None":
    """Runs the commands until one fails, and sends each one's frames. Gives the cap that was hit, if any."""
    variables = dict(os.environ, HOME=request["home"])
    variables.pop("PWD", None)
    variables["PATH"] = ":".join(dict.fromkeys([os.path.dirname(sys.executable), *variables["PATH"].split(":")]))
    variables.update(request["variables"])
    variables["PYTHONPATH"] = ":".join(filter(None, [request["hook"], variables.get("PYTHONPATH")]))
    variables["REPROBOT_WATCH"] = request["watch"]
    for number, command in enumerate(request["commands"]):
        step = Process(command, variables, "{}/{}".format(request["notes"], number), request["output"])
        limit = step.follow(caps)
        for name, content in step.frames():
            _send(name, content)
        if limit or step.returncode:
            return limit
    return None


def _collect(name: str, most: int) -> "str | None":
    """Sends the file, if it is a regular one. Gives "disk" instead if it has more than `most` bytes."""
    try:
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        return None
    if status.st_size > most:
        return "disk"
    sys.stdout.buffer.write(b"collected %d\n" % status.st_size)
    for chunk in iter(lambda: os.read(descriptor, 1 << 20), b""):
        sys.stdout.buffer.write(chunk)
    return None


def _send(name: str, content: bytes = b"") -> None:
    sys.stdout.buffer.write(b"%s %d\n%s" % (name.encode(), len(content), content))
    sys.stdout.buffer.flush()
