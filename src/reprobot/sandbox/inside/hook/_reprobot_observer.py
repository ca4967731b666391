"""Notes how a process ends, how its children and tests end, and which line prints what. PYTEST_DONT_REWRITE

This runs in every run, so it sets no trace function and leaves sys.excepthook alone. sandbox/notes.py reads the notes.
"""

import atexit
import faulthandler
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, TracebackType
    from typing import Any

_SIGURG = 23
_MOST_PRINTED = 3 << 20
_MOST_MESSAGE = 40_000
_STANDARD = os.path.dirname(os.__file__)
# Keep the originals, since a snippet may replace these functions, as with `unittest.mock`.
_open, _write, _close, _seek, _getpid = os.open, os.write, os.close, os.lseek, os.getpid
_notes = ""


def start(notes: str, is_child: bool) -> None:
    global _notes
    _notes = notes
    appending = os.O_WRONLY | os.O_CREAT | os.O_APPEND
    try:
        faulthandler.enable(_open(notes + ".crashes", appending, 0o600))
        faulthandler.register(_SIGURG, _open(notes + ".stack", appending, 0o600))
    except OSError:
        return
    if not is_child:
        note("start")
    atexit.register(_note_end, None if is_child else _getpid())
    _watch_children()
    for name in ("stdout", "stderr"):
        if getattr(sys, name):
            _watch_stream(name)
    with open("/proc/self/cmdline", "rb") as file:
        words = [os.path.basename(word) for word in file.read().split(b"\0")]
    if b"pytest" in words or b"py.test" in words:
        join_pytest()


def note(*fields: str) -> int:
    """Appends one record, and gives the size of the notes. No file stays open, since a snippet may close them all."""
    record = "\0".join(field.replace("\0", "").replace("\x1e", "") for field in fields) + "\x1e"
    try:
        file = _open(_notes + ".events", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        try:
            _write(file, record.encode("utf-8", "backslashreplace"))
            return _seek(file, 0, os.SEEK_CUR)
        finally:
            _close(file)
    except OSError:
        return _MOST_PRINTED


def note_exception(event: str, error: BaseException, places: "list[str]") -> None:
    kind = type(error)
    module = "" if kind.__module__ in ("builtins", "__main__", "__mp_main__") else f"{kind.__module__}."
    bases = " ".join(base.__name__ for base in kind.__mro__[1:-1])
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places = [*places, f"{error.filename}:{error.lineno}"]
    note(event, module + kind.__qualname__, bases, "\n".join(dict.fromkeys(places)), _message(error)[:_MOST_MESSAGE])


def is_own(file: str) -> bool:
    """Whether the path can be one of the job's own files. Before 3.9, Python leaves the script's path relative."""
    return file.endswith(".py") and (file.startswith("/work/") or not file.startswith("/"))


def places_in(traceback: "TracebackType | None") -> "list[str]":
    """The job's own lines in a traceback, outermost first."""
    places = []
    while traceback:
        if is_own(traceback.tb_frame.f_code.co_filename):
            places.append(f"{traceback.tb_frame.f_code.co_filename}:{traceback.tb_lineno}")
        traceback = traceback.tb_next
    return places


def _message(error: BaseException) -> str:
    try:
        return str(error.msg if isinstance(error, SyntaxError) and error.lineno else error)
    except Exception:
        return "<exception str() failed>"


def _caller(frame: "FrameType | None") -> "tuple[str, str]":
    """The job's innermost line on the stack, and "direct" or "library".

    It is "direct" if only the standard library lies between that line and `frame`.
    """
    route = "direct"
    while frame:
        file = frame.f_code.co_filename
        if is_own(file):
            return f"{file}:{frame.f_lineno}", route
        if "site-packages" in file or not file.startswith((_STANDARD, "<")):
            route = "library"
        frame = frame.f_back
    return "", "library"


def _note_end(first_pid: "int | None") -> None:
    """At exit, notes the uncaught exception, or that the script ran to its end."""
    is_first = _getpid() == first_pid
    error = getattr(sys, "last_value", None)
    if isinstance(error, BaseException):
        note_exception("ended" if is_first else "shown", error, places_in(error.__traceback__))
    elif is_first and sys.hexversion < 0x030D0000 and not hasattr(sys.modules.get("__main__"), "__file__"):
        # Up to 3.12, Python deletes this name once the script has run to its end, and leaves it after `sys.exit`.
        note("finished")


def _watch_children() -> None:
    """Wraps `os.waitpid`, to note the exit code of each failed child that the script itself waits for."""
    wait = os.waitpid

    def waitpid(pid: int, options: int) -> "tuple[int, int]":
        child, status = wait(pid, options)
        if child and status and _caller(sys._getframe(1))[1] == "direct":
            code = -(status & 0x7F) or status >> 8
            note("child", str(code), _caller(sys._getframe(1))[0])
        return child, status

    os.waitpid = waitpid


def _watch_stream(name: str) -> None:
    """Notes which line writes what to `sys.stdout` or `sys.stderr`.

    Text and bytes both pass through the buffer's `write`. Replacing only that leaves the stream's type alone.
    """
    buffer = getattr(sys, name).buffer
    original, unfinished, size = buffer.write, bytearray(), [0]

    def note_lines(data: bytes) -> None:
        unfinished.extend(data)
        if b"\n" in data:
            lines, _, rest = bytes(unfinished).rpartition(b"\n")
            unfinished[:] = rest
            if size[0] + len(lines) < _MOST_PRINTED:
                size[0] = note(name, *_caller(sys._getframe(1).f_back), lines.decode("utf-8", "replace"))

    def write(data: bytes) -> "Any":
        written = original(data)
        # At exit, or at the limit on recursion, taking notes fails where printing does not.
        try:
            if size[0] + len(unfinished) < _MOST_PRINTED:
                note_lines(bytes(data))
        except Exception:
            return written
        return written

    buffer.write = write


def join_pytest() -> None:
    """Makes pytest load this module as a plugin. pytest catches a test's exception, so nothing else would see it."""
    os.environ.setdefault("PYTEST_PLUGINS", __name__)


def pytest_configure() -> None:
    os.environ.pop("PYTEST_PLUGINS", None)


def pytest_runtest_makereport(item: "Any", call: "Any") -> None:
    error = call.excinfo and call.excinfo.value
    if not error:
        if call.when == "call":
            note("test", "passed")
    elif type(error).__name__ in ("Skipped", "SkipTest", "XFailed"):
        note("test", "skipped")
    else:
        note("test", "xfailed" if "xfail" in item.keywords else "failed")
        note_exception("tested", error, places_in(error.__traceback__))


def pytest_exception_interact(call: "Any") -> None:
    if call.when not in ("setup", "call", "teardown"):
        # An error in importing the test's file comes wrapped.
        error = call.excinfo.value
        error = error.__cause__ or error if type(error).__name__ == "CollectError" else error
        note_exception("tested", error, places_in(error.__traceback__))
