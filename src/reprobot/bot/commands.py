"""The command in a comment, if there is one."""

import argparse
import difflib
import re
import shlex
from contextlib import suppress
from typing import Literal, NoReturn

from markdown_it import MarkdownIt
from markdown_it.token import Token
from msgspec import Struct

from reprobot.errors import UsageError
from reprobot.options import Options, add_options, read_options

_LONGEST_LINE = 2000
_WORD = re.compile(r"/([A-Za-z]+)(?=\s|$)")
_SPAN = re.compile(r"(?!.*\.\.\.)(\w[\w.+!-]*)?\.\.(\w[\w.+!-]*)?", re.ASCII)
_PYTHON = {"python", "python3", "py", "py3", "pycon", "ipython"}
# What a phone's keyboard makes of quotes, two hyphens and a space.
_AS_TYPED = str.maketrans({"\u201c": '"', "\u201d": '"', "\u2018": "'", "\u2019": "'", "\u2014": "--", "\xa0": " "})


class Command(Struct, frozen=True):
    name: Literal["repro", "bisect", "reduce", "export", "off", "help"]
    options: Options = Options()
    span: str | None = None
    script: str | None = None

    @property
    def builds_on_the_last_run(self) -> bool:
        """Whether it is about the script and the options that the comment shows."""
        return self.name != "repro" or self.options.confirm or bool(self.options.same)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}.")


def has_command(body: str) -> bool:
    """True for a mistyped one too."""
    return _command_line(body, _blocks(body)) is not None


def is_off_command(body: str) -> bool:
    with suppress(UsageError):
        return "/" in body and "off" in body.lower() and read_command(body).name == "off"
    return False


def read_command(body: str) -> Command:
    """The first command in a comment. Raises UsageError for a mistyped one."""
    blocks = _blocks(body)
    found = _command_line(body, blocks)
    if found is None:
        raise UsageError("A command starts with /repro or /bisect.")
    number, line = found
    name, *words = _split(line)
    name = name.lower()
    if name not in ("/repro", "/bisect"):
        raise UsageError(f"There is no command {name}.")
    command: Literal["repro", "bisect", "reduce", "export"] = "bisect" if name == "/bisect" else "repro"
    match [word.lower() for word in words]:
        case ["help" | "--help" | "-h"]:
            return Command("help")
        case ["off"]:
            return Command("off")
        case ["confirm" | "same" as word, *_]:
            words[0] = f"--{word}"
        case ["reduce" | "test" as word, *_] if command == "repro":
            command, words = "reduce" if word == "reduce" else "export", words[1:]
    parser = _Parser(add_help=False, allow_abbrev=False)
    add_options(parser)
    if name == "/bisect":
        parser.add_argument("span", metavar="A..B", nargs="?", type=_span)
    parsed = parser.parse_args(words)
    return Command(
        name=command,
        options=read_options(parsed),
        span=getattr(parsed, "span", None),
        script=_script(blocks, number),
    )


def _blocks(body: str) -> list[Token]:
    return MarkdownIt("commonmark").disable("inline").parse(body)


def _command_line(body: str, blocks: list[Token]) -> tuple[int, str] | None:
    """A quoted line starts with `>`, so only code and HTML need to be stepped over."""
    verbatim = {
        number
        for block in blocks
        if block.type in ("fence", "html_block") and block.map
        for number in range(*block.map)
    }
    for number, line in enumerate(re.split(r"\r\n?|\n", body)):
        word = _WORD.match(line)
        if word and number not in verbatim and difflib.get_close_matches(word[1].lower(), ("repro", "bisect"), 1, 0.82):
            return number, line
    return None


def _split(line: str) -> list[str]:
    if len(line) > _LONGEST_LINE:
        raise UsageError(f"The command is longer than {_LONGEST_LINE} characters.")
    # Inside straight quotes, typographic ones may be the very text that is meant.
    head, quote, tail = (*re.split(r"""(["'])""", line, maxsplit=1), "", "")[:3]
    try:
        return shlex.split(head.translate(_AS_TYPED) + quote + tail)
    except ValueError:
        raise UsageError("A quote is not closed.") from None


def _span(text: str) -> str:
    if text == ".." or not _SPAN.fullmatch(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a range such as 1.0..1.2")
    return text


def _script(blocks: list[Token], command_line: int) -> str | None:
    """A fence marked as Python, wherever it is; failing that, an unmarked one below the command."""
    fences = [block for block in blocks if block.type == "fence" and block.level == 0 and block.content.strip()]
    python = [fence for fence in fences if fence.info.strip().lower().partition(" ")[0] in _PYTHON]
    unmarked = [fence for fence in fences if not fence.info.strip() and fence.map and fence.map[0] > command_line]
    scripts = python or unmarked
    if len(scripts) > 1:
        raise UsageError("The comment has several scripts; give one, in a fence marked python.")
    return scripts[0].content if scripts else None
