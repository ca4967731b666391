"""Notes how a Python process ends, in files beside its output. PYTEST_DONT_REWRITE

It takes itself off the path and out of the environment, and leaves sys.excepthook alone, so a snippet behaves as it
does anywhere. For the same reason the snippet's own child processes leave no notes.
"""

import atexit
import faulthandler
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SIGURG = 23
_PLUGIN = "_reprobot_notes"
_notes = os.environ.pop("REPROBOT_NOTES", "")
_pid = os.getpid()
_test_failures: "list[BaseException]" = []


def _leave_the_path() -> None:
    folder = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    others = [entry for entry in os.environ.pop("PYTHONPATH", "").split(":") if entry != folder]
    if others:
        os.environ["PYTHONPATH"] = ":".join(others)


def _start_notes() -> None:
    # A shell step may start several Pythons, and the last one counts.
    os.close(os.open(_notes + ".raised", os.O_CREAT | os.O_TRUNC, 0o600))
    stack = os.open(_notes + ".stack", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    faulthandler.enable(stack)
    faulthandler.register(_SIGURG, stack)
    atexit.register(_note_exception)


def _note_exception() -> None:
    error = _test_failures[0] if _test_failures else getattr(sys, "last_value", None)
    if error is None or os.getpid() != _pid:
        return
    kind = type(error)
    module = "" if kind.__module__ in ("builtins", "__main__") else f"{kind.__module__}."
    bases = " ".join(base.__name__ for base in kind.__mro__[1:-1])
    fields = [module + kind.__qualname__, bases, "\n".join(_frames(error)), _message(error)]
    with open(_notes + ".raised", "wb") as file:
        file.write("\0".join(fields).encode("utf-8", "backslashreplace"))


def _message(error: BaseException) -> str:
    try:
        return str(error.msg if isinstance(error, SyntaxError) and error.lineno else error)
    except Exception:
        return "<exception str() failed>"


def _frames(error: BaseException) -> "list[str]":
    """Innermost first and each once, as lines in faulthandler's form."""
    places = []
    traceback = error.__traceback__
    while traceback:
        places.append((traceback.tb_frame.f_code.co_filename, traceback.tb_lineno))
        traceback = traceback.tb_next
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    return [f'  File "{name}", line {number} in ?' for name, number in dict.fromkeys(reversed(places))]


def _join_pytest() -> None:
    """pytest catches a test's exception, so this module also serves as a plugin."""
    with open("/proc/self/cmdline", "rb") as file:
        words = [os.path.basename(word) for word in file.read().split(b"\0")]
    if (b"pytest" in words or b"py.test" in words) and "PYTEST_PLUGINS" not in os.environ:
        sys.modules[_PLUGIN] = sys.modules[__name__]
        os.environ["PYTEST_PLUGINS"] = _PLUGIN


def pytest_configure() -> None:
    os.environ.pop("PYTEST_PLUGINS", None)


def pytest_exception_interact(call: "Any") -> None:
    error = call.excinfo.value
    # An error in importing the test's file comes wrapped.
    _test_failures.append(error.__cause__ or error if type(error).__name__ == "CollectError" else error)


def _run_the_environments_own() -> None:
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    _leave_the_path()
    if _notes:
        _start_notes()
        _join_pytest()
    _run_the_environments_own()
