"""In a traced run, notes which of the job's lines run, and each exception that passes through them."""

import os
import sys
import threading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from . import _reprobot_observer as observer
else:
    import _reprobot_observer as observer

_MOST_EXCEPTIONS = 100
_CONTROL_FLOW = (StopIteration, StopAsyncIteration, GeneratorExit, SystemExit)
_kinds: "dict[str, str]" = {}
_noted: "set[object]" = set()
_exceptions: "dict[tuple[type, str, int], int]" = {}


def start() -> None:
    observer.join_pytest()
    _pause_during_imports()
    threading.settrace(_on_call)
    sys.settrace(_on_call)


def _on_call(frame: "FrameType", event: str, argument: object) -> "Any":
    """The trace function. It traces the lines of the job's own files only."""
    # At exit, Python empties this module while other code still runs.
    if _kinds is None:
        return None
    file = frame.f_code.co_filename
    kind = _kinds.get(file)
    if kind is None:
        kind = _kinds[file] = "own" if observer.is_own(file) else "generated" if file.startswith("/tmp/") else "other"
    if kind == "generated" and frame.f_code.co_name not in _noted:
        # A library such as AutoGraph runs a rewritten copy of the snippet's function.
        _noted.add(frame.f_code.co_name)
        observer.note("generated", frame.f_code.co_name)
    return _on_own_event if kind == "own" else None


def _on_own_event(frame: "FrameType", event: str, argument: "Any") -> "Any":
    if event == "line":
        place = (frame.f_code.co_filename, frame.f_lineno)
        if place not in _noted:
            _noted.add(place)
            observer.note("ran", f"{place[0]}:{place[1]}")
    elif event == "exception" and not isinstance(argument[1], _CONTROL_FLOW):
        _on_exception(frame, argument[1], argument[2])
    return _on_own_event


def _on_exception(frame: "FrameType", error: BaseException, traceback: "Any") -> None:
    """Notes an exception once, in the innermost of the job's frames that it passes through."""
    key = (type(error), frame.f_code.co_filename, frame.f_lineno)
    is_noted_already = traceback and observer.places_in(traceback.tb_next)
    if is_noted_already or _exceptions.get(key, 0) >= _MOST_EXCEPTIONS:
        return
    _exceptions[key] = _exceptions.get(key, 0) + 1
    places = []
    outer: FrameType | None = frame
    while outer:
        if observer.is_own(outer.f_code.co_filename):
            places.append(f"{outer.f_code.co_filename}:{outer.f_lineno}")
        outer = outer.f_back
    observer.note_exception("caught", error, places[::-1])


def _pause_during_imports() -> None:
    """Turns tracing off while a module that is not the job's is imported. Tracing a large import takes seconds."""
    machinery: Any = sys.modules["_frozen_importlib"]
    load = machinery._find_and_load

    def _find_and_load(name: str, *arguments: object) -> object:
        tracer, top = sys.gettrace(), name.partition(".")[0]
        folders = [folder or "." for folder in sys.path if observer.is_own(f"{folder or '.'}/.py")]
        if tracer is not _on_call or any(
            os.path.exists(f"{folder}/{top}{end}") for folder in folders for end in ("", ".py")
        ):
            return load(name, *arguments)
        sys.settrace(None)
        try:
            return load(name, *arguments)
        finally:
            sys.settrace(tracer)

    # Give the wrapper importlib's file name, so that warnings and tracebacks skip its frame too.
    code = _find_and_load.__code__
    sys.modules["_imp"]._fix_co_filename(code, load.__code__.co_filename)
    machinery._find_and_load = _find_and_load
