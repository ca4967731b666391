"""`reprobot export`: write the bug's regression test."""

import argparse
import sys
from pathlib import Path

from reprobot.cli.request import add_request_arguments, read_request
from reprobot.cli.show import lab_with_progress
from reprobot.errors import UsageError
from reprobot.settings import load_settings
from reprobot.text import one_line


def configure(parser: argparse.ArgumentParser) -> None:
    add_request_arguments(parser)
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, help="where to write it; by default to stdout")
    parser.add_argument("--force", action="store_true", help="replace that file if it is there")


def main(arguments: argparse.Namespace) -> None:
    from reprobot.investigate.export import export
    from reprobot.render.fixes import regression_test_in_words

    output: Path | None = arguments.output
    if output and (output.is_dir() or not output.parent.is_dir()):
        raise UsageError(f"{output} must be a file in a folder that exists.")
    if output and output.is_file() and output.stat().st_size and not arguments.force:
        raise UsageError(f"{output} is there already; pass --force to replace it.")
    settings = load_settings(arguments.settings)
    request = read_request(arguments, settings, "export")
    with lab_with_progress(arguments, settings) as lab:
        test = export(request, lab)
    if output is None:
        print(test.source, end="")
    else:
        try:
            output.write_text(test.source, encoding="utf-8")
        except OSError as error:
            raise UsageError(f"Cannot write {output}: {error.strerror}.") from None
    print(f"reprobot: {one_line(regression_test_in_words(test), 1000)}", file=sys.stderr)
