"""`reprobot verify`: exit 0 if a local build has the fix, 1 if it has the bug, and 12 if that cannot be told."""

import argparse
import traceback
from pathlib import Path

import msgspec

from reprobot.cli.request import add_request_arguments, read_request
from reprobot.cli.show import lab_with_progress, local_build_for
from reprobot.errors import CannotTellError, ReprobotError
from reprobot.settings import load_settings
from reprobot.text import one_line

_VERDICTS = {"good": ("fixed", 0), "bad": ("still-there", 1), "neither": ("cannot-tell", CannotTellError.exit_code)}


def configure(parser: argparse.ArgumentParser) -> None:
    add_request_arguments(parser)
    about = "a checkout with its uncommitted changes, a wheel or a virtual environment"
    parser.add_argument("--local", metavar="PATH", type=Path, required=True, help=about)
    parser.add_argument("--json", action="store_true", help="print the verdict and the findings as one JSON object")


def main(arguments: argparse.Namespace) -> int:
    try:
        return _verify(arguments)
    except (ReprobotError, BrokenPipeError):
        raise
    except Exception:
        # Python would exit with 1, which here says that the bug is still there.
        traceback.print_exc()
        return CannotTellError.exit_code


def _verify(arguments: argparse.Namespace) -> int:
    from reprobot.investigate.verify import verify
    from reprobot.render.as_json import findings_as_json
    from reprobot.render.fixes import verification_in_words

    settings = load_settings(arguments.settings)
    request = read_request(arguments, settings)
    local = local_build_for(arguments.local, request)
    with lab_with_progress(arguments, settings) as lab:
        verification = verify(request, lab, local)
    verdict, exit_code = _VERDICTS[verification.row.mark]
    words = one_line(verification_in_words(verification, str(arguments.local)), 1000)
    fields = findings_as_json(verification.findings) | {"verdict": verdict, "summary": words}
    print(msgspec.json.encode(fields).decode() if arguments.json else words)
    return exit_code
