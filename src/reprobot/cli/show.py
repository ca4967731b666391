"""Runs an investigation with its progress on stderr, and prints the findings on stdout."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec.structs import replace

from reprobot.bot.github.issues import is_issue_reference
from reprobot.catalog.model import Build
from reprobot.cli.request import add_request_arguments, read_request
from reprobot.errors import CannotTellError
from reprobot.investigate.model import DeclinedError, Findings, Request
from reprobot.render.origin import Origin
from reprobot.settings import Settings, load_settings

if TYPE_CHECKING:
    from reprobot.investigate.lab import Lab


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments that `run` and `bisect` share."""
    add_request_arguments(parser)
    parser.add_argument(
        "--local",
        metavar="PATH",
        type=Path,
        action="append",
        default=[],
        help="a checkout, a wheel or a virtual environment to run as one more row",
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print the findings as one JSON object")
    form.add_argument("--markdown", action="store_true", help="print the comment that the bot would post")


def investigate_and_show(arguments: argparse.Namespace, mode: Literal["run", "bisect"]) -> None:
    from reprobot.investigate.entry import investigate
    from reprobot.render.so_far import SoFar

    settings = load_settings(arguments.settings)
    request = read_request(arguments, settings, mode)
    local = [local_build_for(path, request) for path in arguments.local]
    so_far = SoFar(lambda words: lab.progress(f"so far: {words}"))
    try:
        with lab_with_progress(arguments, settings) as lab:
            findings = investigate(request, lab, local, on_answer=so_far.update)
    except KeyboardInterrupt:
        if so_far.findings:
            _show(so_far.findings, arguments)
        raise
    _show(findings, arguments)


@contextmanager
def lab_with_progress(arguments: argparse.Namespace, settings: Settings) -> Iterator["Lab"]:
    """Open a lab that prints its progress. A DeclinedError inside becomes a CannotTellError that says why."""
    from reprobot.investigate.lab import open_lab

    try:
        with progress() as on_progress, open_lab(settings, arguments.sandbox, on_progress) as lab:
            yield lab
    except DeclinedError as error:
        from reprobot.render.fixes import why_declined

        raise CannotTellError(why_declined(error)) from None


def local_build_for(path: Path, request: Request) -> Build:
    from reprobot.catalog.local import local_build

    return local_build(path, request.options.package or request.report.package)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Yields a function that prints a line of progress on stderr. On a terminal, a spinner turns below the lines."""
    if not sys.stderr.isatty():
        yield lambda line: print(f"reprobot: {line}\n", end="", file=sys.stderr, flush=True)
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True)
    with console.status("working"):
        yield lambda line: console.print(Text(line, "dim"))


def _show(findings: Findings, arguments: argparse.Namespace) -> None:
    origin = Origin(arguments.source, arguments.script)
    if arguments.json:
        from reprobot.render.as_json import findings_as_json

        print(msgspec.json.encode(findings_as_json(findings)).decode())
    elif arguments.markdown:
        from reprobot.render.comment import render_comment

        print(render_comment(findings, replace(origin, is_issue=is_issue_reference(arguments.source))), end="")
    else:
        from reprobot.render.terminal import print_findings

        print_findings(findings, origin)
