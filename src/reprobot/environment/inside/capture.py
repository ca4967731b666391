"""Keeps the bytecode that Python compiles from here on, which it cannot write to a read-only environment.

The result is a series of records: a line with a size and a name, then that many bytes.
"""

import gc
import os
import signal
import sys
from importlib.machinery import SourceFileLoader

_PRELOAD_SECONDS = 30
_MOST_BYTES = 128 * 2**20
_result = open("captured", "wb")  # noqa: PTH123, SIM115
_process = os.getpid()


def _record(name: str, data: bytes) -> None:
    if os.getpid() == _process and _result.tell() < _MOST_BYTES:
        _result.write(b"%d %s\n%s" % (len(data), os.fsencode(name), data))
        _result.flush()


def _set_data(self: object, path: str, data: bytes, **options: object) -> None:
    _record(path, data)


def _look_up(dotted: str) -> object:
    """Imports a module, or reads an attribute, which may be a lazy one."""
    first, *rest = dotted.split(".")
    found = __import__(first)
    for name in rest:
        if not hasattr(found, name):
            __import__(found.__name__ + "." + name)
        found = getattr(found, name)
    return found


def _leave(*signalled: object) -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # A large package takes long to shut down.


def finish(revision: str, *preload: str) -> None:
    # The control has passed by now, so an import that hangs is not waited for.
    signal.signal(signal.SIGALRM, _leave)
    signal.alarm(_PRELOAD_SECONDS)
    for name in filter(None, (revision, *preload)):
        try:
            found = _look_up(name)
            if name == revision:
                _record("revision", str(found).encode())
        except BaseException:
            continue
    _leave()


gc.disable()  # An import frees little, and looking for it takes a fifth of the time.
sys.dont_write_bytecode = False
SourceFileLoader.set_data = _set_data  # type: ignore[method-assign, assignment]
