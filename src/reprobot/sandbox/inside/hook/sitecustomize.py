"""Starts the observer in every Python process of a job, then gets out of the way.

The snippet finds neither this folder on its path nor our variables in `os.environ`. They stay in the C library's copy
of the environment, which child processes inherit.
"""

import os
import sys


def _hide(name: str) -> str:
    """Removes a variable from `os.environ` but not from the C library's environment, and gives its value."""
    return os.fsdecode(os.environ._data.pop(os.fsencode(name), b""))  # type: ignore[attr-defined]


def _start() -> None:
    folder = os.path.dirname(__file__)
    notes, watch, is_child = map(_hide, ("REPROBOT_NOTES", "REPROBOT_WATCH", "REPROBOT_CHILD"))
    others = [entry for entry in _hide("PYTHONPATH").split(":") if entry != folder]
    if others:
        os.environ._data[b"PYTHONPATH"] = os.fsencode(":".join(others))  # type: ignore[attr-defined]
    if notes:
        os.putenv("REPROBOT_CHILD", "1")
        __import__("_reprobot_observer").start(notes, bool(is_child))
        if watch == "tracer" or (watch == "meter" and not is_child):
            __import__(f"_reprobot_{watch}").start()
    sys.path[:] = [entry for entry in sys.path if entry != folder]


def _run_the_environments_own() -> None:
    """Imports the environment's own `sitecustomize`, which this file shadows, if there is one."""
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    _start()
    _run_the_environments_own()
