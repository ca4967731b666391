"""The command line. Each command is a module with `configure(parser)` and `main(arguments)`, imported on use."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from reprobot import __version__
from reprobot.errors import ReprobotError, UsageError

COMMANDS = {
    "run": "confirm a report, then find where the bug came and went",
    "bisect": "find the change in a range, down to nightlies and commits",
    "verify": "tell whether a checkout, a wheel or a virtual environment still has the bug",
    "reduce": "shrink the report's script to what the bug needs",
    "export": "write the bug's regression test, as a pytest file",
    "sweep": "tell which of a repository's open bugs, or a folder's reports, are fixed",
    "status": "show the same overview from what the bot has stored",
    "parse": "show how reports are read, without running anything",
    "image": "build a standalone image that shows the bug on one build",
    "action": "handle a GitHub event",
    "init": "write the workflow and the settings file",
    "doctor": "check that this machine can run reports",
    "cache": "show or prune the cache",
}
EXAMPLES = {
    "run": "report.md --versions 2.15.0,latest",
    "bisect": "script.py 2.16.1..2.17.0 --package tensorflow",
    "verify": "owner/repo#123 --local .",
    "reduce": "owner/repo#123",
    "export": "owner/repo#123 -o test_123.py",
    "sweep": "owner/repo --label bug --html sweep.html",
    "status": "owner/repo",
    "parse": "report.md --package numpy",
    "image": "report.md --version 2.16.1",
    "action": "--stage plan --folder files",
    "init": "--action OWNER/reprobot@REF",
    "doctor": "--gpu torch",
    "cache": "--prune",
}


class _CommandLineParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    # Both signals raise KeyboardInterrupt, so that sandboxes are cleaned up. SIGINT is set too, since a background
    # job starts with it ignored.
    for cancellation in (signal.SIGINT, signal.SIGTERM):
        signal.signal(cancellation, signal.default_int_handler)
    try:
        return _dispatch(words)
    except ReprobotError as error:
        from reprobot.text import one_line

        print(f"reprobot: {one_line(str(error), 2000)}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        print("reprobot: interrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, closed the pipe. Redirect stdout, or Python's flush at exit would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _dispatch(words: list[str]) -> int:
    top = _CommandLineParser(prog="reprobot", description="Runs a bug report's snippet across a package's releases.")
    if words[:1] == ["--version"]:
        print(f"reprobot {__version__}")
        return 0
    top.add_argument("--version", action="store_true", help="show reprobot's version and exit")
    commands = top.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    name = top.parse_args(words[:1] or ["--help"]).command
    module = import_module(f"reprobot.cli.{name}")
    parser = _CommandLineParser(
        prog=f"reprobot {name}", description=f"{COMMANDS[name].capitalize()}.", allow_abbrev=False
    )
    parser.epilog = f"Example: reprobot {name} {EXAMPLES[name]}"
    module.configure(parser)
    return int(module.main(parser.parse_intermixed_args(words[1:])) or 0)
