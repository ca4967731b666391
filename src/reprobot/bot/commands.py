"""Finds and parses a command, such as `/repro --gpu`, in a comment's text."""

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
_COMMAND_WORD = re.compile(r"/([A-Za-z]+)(?=\s|$)")
_SPAN = re.compile(r"(?!.*\.\.\.)(\w[\w.+!-]*)?\.\.(\w[\w.+!-]*)?", re.ASCII)
_PYTHON_FENCES = {"python", "python3", "py", "py3", "pycon", "ipython"}
# Undoes a phone keyboard's substitutions: curly quotes, a dash for two hyphens, and a no-break space.
_PLAIN_PUNCTUATION = str.maketrans(
    {"\u201c": '"', "\u201d": '"', "\u2018": "'", "\u2019": "'", "\u2014": "--", "\xa0": " "}
)


class Command(Struct, frozen=True):
    name: Literal["repro", "bisect", "reduce", "export", "off", "help"]
    options: Options = Options()
    span: str | None = None
    """The range of a `/bisect`, such as "1.0..1.2"."""
    script: str | None = None
    """The code in the comment's fence, which replaces the report's script."""

    @property
    def builds_on_the_last_run(self) -> bool:
        """Whether it reuses the stored script and options, where `/repro` reads the thread afresh."""
        return self.name != "repro" or self.options.confirm or bool(self.options.same)


class _CommentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}.")


def has_command(body: str) -> bool:
    """Whether the comment has a command, even a mistyped one such as `/reproo`."""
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
    name, *words = _split_words(line)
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
    parser = _CommentParser(add_help=False, allow_abbrev=False)
    add_options(parser)
    if name == "/bisect":
        parser.add_argument("span", metavar="A..B", nargs="?", type=_checked_span)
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
    """The index and text of the first line that starts with something like `/repro` or `/bisect`.

    Lines in fences and HTML blocks are skipped. A quoted line starts with `>`, so it never matches.
    """
    verbatim = {
        number
        for block in blocks
        if block.type in ("fence", "html_block") and block.map
        for number in range(*block.map)
    }
    for number, line in enumerate(re.split(r"\r\n?|\n", body)):
        word = _COMMAND_WORD.match(line)
        if word and number not in verbatim and difflib.get_close_matches(word[1].lower(), ("repro", "bisect"), 1, 0.82):
            return number, line
    return None


def _split_words(line: str) -> list[str]:
    if len(line) > _LONGEST_LINE:
        raise UsageError(f"The command is longer than {_LONGEST_LINE} characters.")
    # Only the text before the first straight quote is translated: in `--expect "..."`, a curly quote is meant.
    head, quote, tail = (*re.split(r"""(["'])""", line, maxsplit=1), "", "")[:3]
    try:
        return shlex.split(head.translate(_PLAIN_PUNCTUATION) + quote + tail)
    except ValueError:
        raise UsageError("A quote is not closed.") from None


def _checked_span(text: str) -> str:
    if text == ".." or not _SPAN.fullmatch(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a range such as 1.0..1.2")
    return text


def _script(blocks: list[Token], command_line: int) -> str | None:
    """The comment's script: a fence marked as Python, or else an unmarked fence below the command."""
    fences = [block for block in blocks if block.type == "fence" and block.level == 0 and block.content.strip()]
    python = [fence for fence in fences if fence.info.strip().lower().partition(" ")[0] in _PYTHON_FENCES]
    unmarked = [fence for fence in fences if not fence.info.strip() and fence.map and fence.map[0] > command_line]
    scripts = python or unmarked
    if len(scripts) > 1:
        raise UsageError("The comment has several scripts; give one, in a fence marked python.")
    return scripts[0].content if scripts else None
