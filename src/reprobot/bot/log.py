"""The job log.

An Actions runner obeys lines such as `::error::...`, so each line gets a prefix and loses its control characters.
"""

import sys
import traceback

from reprobot.text import one_line


def say(message: str) -> None:
    print(f"reprobot: {one_line(message, 1000)}", file=sys.stderr, flush=True)


def say_traceback(subject: str) -> None:
    """Log the traceback of the exception being handled, through `say`, since it may quote untrusted text."""
    for line in traceback.format_exc().splitlines():
        say(f"{subject}: {line}")


def show(text: str) -> None:
    """Print a comment that a dry run would have written."""
    for line in text.splitlines():
        print(f"| {one_line(line, 1000)}".rstrip())
