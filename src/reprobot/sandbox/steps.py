"""Reads what the driver tells of one command into a StepRun. Pure."""

import contextlib
import io
import posixpath
import re
import signal
import tokenize
from collections.abc import Mapping, Sequence

import msgspec

from reprobot.sandbox.model import WORK, Raised, StepRun

_FRAME = re.compile(r'^  File "(.{1,4096})", line (\d{1,9}) in ', re.MULTILINE)
_SHELLS = ("bash", "sh")
_SIGNALS = {member.value: member for member in signal.Signals}
_BETWEEN_STATEMENTS = (tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT)


def read_step(command: Sequence[str], files: Mapping[str, str], frames: Mapping[str, bytes]) -> StepRun:
    returncode, seconds, truncated = msgspec.json.decode(frames["status"], type=tuple[int | None, float, bool])
    stdout, stderr, note, stack = (
        frames[name].decode(errors="replace") for name in ("stdout", "stderr", "raised", "stack")
    )
    if returncode == 0:
        return StepRun(0, None, stdout, stderr, truncated, seconds=seconds)
    raised, traceback = _raised(note)
    if raised and raised.exception == "KeyboardInterrupt" and returncode == -signal.SIGINT:
        returncode = 128 + signal.SIGINT  # Since 3.8, Python ends that way after the traceback. It is no crash.
    killer = _signal(command, returncode, stderr)
    # pytest points faulthandler at stderr.
    line = _line(_current_thread_first(stack or (stderr if killer else "")), files) or _line(traceback, files)
    return StepRun(None if killer else returncode, killer, stdout, stderr, truncated, raised, line, seconds)


def _signal(command: Sequence[str], returncode: int | None, stderr: str) -> str | None:
    if returncode is None:
        return None
    if returncode < 0:
        return _SIGNALS[-returncode].name if -returncode in _SIGNALS else f"SIG{-returncode}"
    # A shell exits with 128 + N both for a killed command and for `exit(128 + N)`, but names only a real signal.
    killer = _SIGNALS.get(returncode - 128)
    if killer and posixpath.basename(command[0]) in _SHELLS:
        said = rf"^(.*: line \d+: +\d+ )?{signal.strsignal(killer)}\b"
        return killer.name if re.search(said, stderr[-4096:], re.MULTILINE) else None
    return None


def _raised(note: str) -> tuple[Raised | None, str]:
    """The exception and its frames."""
    fields = note.split("\0", 3)
    if len(fields) < 4:
        return None, ""
    exception, bases, traceback, message = fields
    return Raised(exception, message, tuple(bases.split())), traceback


def _current_thread_first(stack: str) -> str:
    others, _, current = stack.rpartition("Current thread ")
    return f"{current}\n{others}"


def _line(frames: str, files: Mapping[str, str]) -> str:
    own = {posixpath.normpath(posixpath.join(WORK, name)): text for name, text in files.items()}
    for name, number in _FRAME.findall(frames):
        text = own.get(posixpath.normpath(posixpath.join(WORK, name)))
        if text is not None:
            return _statement_at(text, int(number))
    return ""


def _statement_at(text: str, number: int) -> str:
    """The first line of the statement. Which of its lines Python blames has changed from version to version."""
    lines = io.StringIO(text, newline=None).readlines()
    start = None
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(iter(lines).__next__):
            if start is None and token.type not in _BETWEEN_STATEMENTS:
                start = token.start[0]
            if token.type == tokenize.NEWLINE:
                if token.start[0] >= number:
                    break
                start = None
    first = min(start or number, number)
    return lines[first - 1].strip() if 1 <= first <= len(lines) else ""
