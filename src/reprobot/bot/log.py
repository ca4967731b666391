"""The job log. A runner reads commands in it, so every line has a prefix and is made inert."""

import sys
import traceback

from reprobot.text import one_line


def say(message: str) -> None:
    print(f"reprobot: {one_line(message, 1000)}", file=sys.stderr, flush=True)


def say_traceback(subject: str) -> None:
    """For the exception being handled, whose message may quote a stranger."""
    for line in traceback.format_exc().splitlines():
        say(f"{subject}: {line}")


def show(text: str) -> None:
    """Print a comment that a dry run would have written."""
    for line in text.splitlines():
        print(f"| {one_line(line, 1000)}".rstrip())
