"""Tries edits one after the other, each on top of those kept so far, and prints `kept N` if the result is the same.

The script's imports are made once, and each trial is a fork. That is fast but rough, so the host checks the result.
"""

import contextlib
import json
import os
import re
import runpy
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def main() -> None:
    plan = json.loads(Path("trials.json").read_text())
    deadline = time.monotonic() + plan["seconds"]
    with contextlib.suppress(Exception):
        exec(plan["imports"], {})
    started = time.monotonic()
    ending, output = attempt(plan["files"], plan["commands"], plan["trial_seconds"])
    patience = min(plan["trial_seconds"], 3 + int(3 * (time.monotonic() - started)))
    signs = [sign for sign in plan["signs"] if re.search(sign, output)]
    kept: list[Any] = []
    for number, edit in enumerate(plan["edits"]):
        if time.monotonic() > deadline:
            return
        files = applied(plan["files"], kept + edit["spans"])
        if files is not None and not (edit["gone"] and re.search(edit["gone"], files[edit["spans"][0][0]])):
            new_ending, output = attempt(files, plan["commands"], patience)
            if new_ending == ending and all(re.search(sign, output) for sign in signs):
                kept += edit["spans"]
                print("\nkept", number, flush=True)
    print("\nfinished")


def applied(files: "dict[str, str]", spans: "list[Any]") -> "dict[str, str] | None":
    """The files with the spans replaced, or None if two overlap. A span is a file's name, start, end and new text."""
    changed, limits = dict(files), {name: len(text) for name, text in files.items()}
    for name, start, end, text in sorted(spans, key=lambda span: span[1], reverse=True):
        if end > limits[name]:
            return None
        changed[name], limits[name] = changed[name][:start] + text + changed[name][end:], start
    return changed


def attempt(files: "dict[str, str]", commands: "list[list[str]]", seconds: int) -> "tuple[list[int], str]":
    """Runs the commands on these files in a new folder. Gives each one's wait status, and all that they printed."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text, encoding="utf-8")
        endings = []
        for command in commands:
            child = os.fork()
            if child == 0:
                os.setsid()
                os.chdir(folder)
                os.dup2(output.fileno(), 1)
                os.dup2(output.fileno(), 2)
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(seconds)
                os._exit(run(command))
            endings.append(os.waitpid(child, 0)[1])
            with contextlib.suppress(OSError):
                os.killpg(child, signal.SIGKILL)
            if endings[-1]:
                break
        output.seek(0)
        return endings, output.read(1 << 22).decode(errors="replace")


def run(command: "list[str]") -> int:
    """In a forked child, runs one command and gives its exit code. A script runs in place, to reuse the imports."""
    try:
        if command[0] != "python" or command[1] == "-m":
            os.execvp(command[0], command)
        sys.argv, sys.path[0] = command[1:], str(Path.cwd())
        runpy.run_path(command[1], run_name="__main__")
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


if __name__ == "__main__":
    main()
