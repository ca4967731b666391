"""`reprobot reduce`: print the smallest script that was found to show the bug."""

import argparse
import sys

import msgspec

from reprobot.cli.request import add_request_arguments, read_request
from reprobot.cli.show import lab_with_progress
from reprobot.settings import load_settings
from reprobot.text import one_line, printable


def configure(parser: argparse.ArgumentParser) -> None:
    add_request_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the script and its sizes as one JSON object")


def main(arguments: argparse.Namespace) -> None:
    from reprobot.investigate.reduce import reduce
    from reprobot.render.fixes import reduction_in_words
    from reprobot.render.program import program_as_text

    settings = load_settings(arguments.settings)
    request = read_request(arguments, settings, "reduce")
    with lab_with_progress(arguments, settings) as lab:
        reduction = reduce(request, lab)
    script = program_as_text(reduction.program)
    print(f"reprobot: {one_line(reduction_in_words(reduction), 1000)}", file=sys.stderr)
    if arguments.json:
        print(msgspec.json.encode({"schema": 1, "script": script, **msgspec.to_builtins(reduction)}).decode())
    else:
        print(printable(script).rstrip("\n"))
