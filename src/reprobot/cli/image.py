"""`reprobot image`: build a standalone image that shows the bug on one build, or write its Dockerfile."""

import argparse
import contextlib
import re
from pathlib import Path
from typing import TYPE_CHECKING

from reprobot.cli.request import add_request_arguments, read_request
from reprobot.cli.show import progress
from reprobot.errors import SandboxError, UsageError
from reprobot.options import Options
from reprobot.settings import load_settings

if TYPE_CHECKING:
    from docker import APIClient

    from reprobot.image.row import InstalledRow

_TAG = re.compile(r"([\w.-]+(:\d+)?/)?[a-z0-9]+((\.|__?|-+|/)[a-z0-9]+)*(:\w[\w.-]{0,127})?", re.ASCII)


def configure(parser: argparse.ArgumentParser) -> None:
    add_request_arguments(parser)
    parser.add_argument("--version", required=True, help="the row's version, or latest, or nightly")
    parser.add_argument("--tag", help="the image's name; default: reprobot-PACKAGE:VERSION-pyX.Y")
    parser.add_argument(
        "--output", metavar="DIR", type=Path, help="write the Dockerfile and its files here; builds only with --tag"
    )


def main(arguments: argparse.Namespace) -> None:
    from reprobot.image.build import build_image
    from reprobot.image.context import default_tag
    from reprobot.image.row import open_row
    from reprobot.investigate.lab import open_lab
    from reprobot.sandbox.engine import base_image

    settings = load_settings(arguments.settings)
    request = read_request(arguments, settings)
    _check_arguments(request.options, arguments.tag, arguments.output)
    with contextlib.ExitStack() as stack:
        api = stack.enter_context(_engine()) if arguments.tag or not arguments.output else None
        lab = stack.enter_context(open_lab(settings, arguments.sandbox, stack.enter_context(progress())))
        row = stack.enter_context(open_row(request, arguments.version, lab))
        lab.progress(f"the row's outcome: {row.outcome}")
        result = arguments.output
        if arguments.output:
            _write(row, base_image(), arguments.output)
        if api:
            result = arguments.tag or default_tag(row)
            lab.progress("building the image")
            build_image(api, row, base_image(), result, lab.cache)
            lab.progress(f"to run it: docker run --rm --network none {'--gpus all ' if row.job.gpu else ''}{result}")
    print(result)


def _check_arguments(options: Options, tag: str | None, output: Path | None) -> None:
    """Refuse bad arguments now, before anything is installed."""
    if options.versions or len(options.pythons) > 1 or len(options.backends) > 1:
        raise UsageError("An image holds one row; give one --version, and at most one --python and --backend.")
    if tag is not None and not _TAG.fullmatch(tag):
        raise UsageError(f"{tag!r} is not an image's name; use lower case, as in my-bug:1.")
    if output and output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise UsageError(f"{output} is there already; give --output a new or empty folder.")


def _engine() -> "APIClient":
    from reprobot.sandbox import engine

    try:
        return engine.connect()
    except SandboxError as error:
        raise SandboxError(
            f"Building an image needs Docker, but {error}; --output DIR only writes its files."
        ) from None


def _write(row: "InstalledRow", base_image: str, folder: Path) -> None:
    from reprobot.image.context import write_folder

    try:
        write_folder(row, base_image, folder)
    except OSError as error:
        raise UsageError(f"Cannot write to {folder} ({error.strerror or 'a file could not be copied'}).") from error
