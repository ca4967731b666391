"""The options that are safe to take from a comment. The command line takes the same ones."""

import argparse
import datetime
import re
from collections.abc import Callable

from msgspec import Struct

_NAME, _VERSION = r"[A-Za-z0-9][\w.-]*", r"\w[\w.+!-]*"


class Options(Struct, frozen=True):
    package: str | None = None
    date: datetime.date | None = None
    reported: str | None = None
    versions: str | None = None
    pythons: tuple[str, ...] = ()
    backends: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()
    expect: str | None = None
    gpu: bool = False
    timeout: int | None = None
    repeat: int | None = None
    budget: int | None = None
    variables: tuple[str, ...] = ()
    post: str | None = None
    confirm: bool = False
    same: tuple[str, ...] = ()
    quick: bool = False


def add_options(parser: argparse.ArgumentParser) -> None:
    _add_report_options(parser.add_argument_group("what the report says"))
    _add_build_options(parser.add_argument_group("which builds to run"))
    add = parser.add_argument_group("time").add_argument
    add("--timeout", metavar="SECONDS", type=whole_number(3600), help="time limit of one run (default: 120)")
    add("--repeat", metavar="N", type=whole_number(100), help="run each build at least this often (default: 1)")
    add("--budget", metavar="MINUTES", type=whole_number(360), help="time limit of the whole search (default: 30)")


def _add_report_options(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    package, version = _matching(_NAME, "a package name"), _matching(_VERSION, "a version")
    add("--package", metavar="NAME", type=package, help="the package to vary (default: the settings' or the report's)")
    add("--date", metavar="YYYY-MM-DD", type=_date, help="when the report was written (default: the issue's date)")
    add("--reported", metavar="VERSION", type=version, help="the version that fails (default: the report's)")
    add("--expect", metavar="TEXT", type=_matching(r"(?s).*\S.*", "some text"), help="text that shows the bug")
    add("--confirm", action="store_true", help="whatever the script does on the reported version is the bug")
    add(
        "--same",
        metavar="VERSION[,VERSION]",
        type=_list_matching(_VERSION, "a version"),
        action="extend",
        help="the other failure of this version is the same bug",
    )
    add(
        "--from",
        dest="post",
        metavar="COMMENT-URL|N",
        type=_matching(r"[1-9]\d{0,5}|\S{0,300}#issuecomment-\d{1,20}", "a comment's URL or a post's number"),
        help="take the script from this post of the thread",
    )


def _add_build_options(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add(
        "--versions",
        metavar="A,B,C|A..B",
        type=_matching(rf"{_VERSION}(\s*,\s*{_VERSION})*,?", "a list such as 1.0,1.2 or a range such as 1.0..1.2"),
        help="run just these (default: search all releases)",
    )
    add("--quick", action="store_true", help="confirm it and run the latest release and the nightly, with no search")
    add(
        "--python",
        dest="pythons",
        metavar="X.Y[,X.Y]",
        type=_list_matching(r"3\.\d+", "a Python version such as 3.11"),
        action="extend",
        help="the Python to use; several add a column (default: the reporter's)",
    )
    add(
        "--backend",
        dest="backends",
        metavar="NAME[,NAME]",
        type=_list_matching(_NAME, "a backend's name"),
        action="extend",
        help="the backend to use, as for Keras; several add a column (default: the reporter's)",
    )
    add("--gpu", action="store_true", help="run on the GPU as well")
    add(
        "--with",
        dest="requirements",
        metavar="REQUIREMENT",
        type=_requirement,
        action="append",
        help="install this too",
    )
    add(
        "--env",
        dest="variables",
        metavar="NAME=VALUE",
        type=_matching(r"(?!REPROBOT_)[A-Za-z_]\w*=[^\x00-\x1f\x7f]{0,1000}", "a setting such as TZ=Asia/Tokyo"),
        action="append",
        help="set this environment variable for the script",
    )


def read_options(parsed: argparse.Namespace) -> Options:
    values = {name: getattr(parsed, name) for name in Options.__struct_fields__}
    for name in ("pythons", "backends", "requirements", "variables", "same"):
        values[name] = tuple(dict.fromkeys(values[name] or ()))
    return Options(**values)


def _matching(pattern: str, wanted: str) -> Callable[[str], str]:
    """An argparse type that accepts text which matches `pattern`. `wanted` describes such text in the error."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}")
        return text

    return check


def _list_matching(pattern: str, wanted: str) -> Callable[[str], list[str]]:
    """Like `_matching`, for a list with commas."""
    return lambda text: [_matching(pattern, wanted)(item.strip()) for item in text.split(",")]


def whole_number(most: int) -> Callable[[str], int]:
    """An argparse type that accepts a whole number from 1 to `most`."""

    def check(text: str) -> int:
        if not (text.isdecimal() and 1 <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {most}")
        return int(text)

    return check


def _date(text: str) -> datetime.date:
    try:
        return datetime.date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date such as 2024-03-31") from None


def _requirement(text: str) -> str:
    from reprobot.requirement import safe_requirement

    if requirement := safe_requirement(text):
        return requirement
    raise argparse.ArgumentTypeError(f"{text!r} is not a name and version such as numpy<2; URLs and paths are refused")
