"""Reads transcripts of the Python and IPython prompts."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from reprobot.report.piece import Piece, Prompt
from reprobot.report.syntax import parse
from reprobot.report.text.statements import split_statements

PROMPT = re.compile(r"\s*+(?:>>>(?!>)|In ?\[[\d ]*\]:)\s?")

_CONTINUATION = re.compile(r"\s*+(?:\.{3,}:|\.\.\.(?=\s|$))\s?")
_RESULT_LABEL = re.compile(r"^\s*+Out ?\[\d*\]: ?")
_TYPING_ERROR = re.compile(r"^(?:NameError|SyntaxError|IndentationError)\b", re.MULTILINE)


def read_session(lines: Sequence[str]) -> list[Piece]:
    """A piece with the session's code and one with its output. The first line must have a prompt."""
    prompts = [prompt for prompt in _prompts(lines) if prompt.source.strip()]
    repairs = ["removed the prompts and their output"]
    kept = [prompt for prompt in prompts[:-1] if not _is_mistyped(prompt)] + prompts[-1:]
    if len(kept) < len(prompts):
        repairs.append("left out lines that were mistyped at the prompt")
    kept = [prompt for prompt in kept if prompt.source not in ("exit()", "quit()", "exit", "quit")]
    code = Piece("python", "\n".join(prompt.source for prompt in kept), prompts=tuple(kept), repairs=tuple(repairs))
    output = Piece("output", "\n>>>\n".join(prompt.output for prompt in kept if prompt.output), prompts=tuple(kept))
    return [piece for piece in (code, output) if piece.text]


def _is_mistyped(prompt: Prompt) -> bool:
    """Whether the reporter mistyped or interrupted this input, so that it is no part of the reproducer."""
    return bool(_TYPING_ERROR.search(prompt.output)) or prompt.output == "KeyboardInterrupt"


def _prompts(lines: Sequence[str]) -> Iterator[Prompt]:
    starts = [index for index, line in enumerate(lines) if PROMPT.match(line)]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        yield _prompt(lines[start:end])


def _prompt(lines: Sequence[str]) -> Prompt:
    """The input and output in the lines from one prompt to the next. `#` lines in the output move to the input."""
    source = [PROMPT.sub("", lines[0], count=1)]
    index = 1
    while index < len(lines) and (continuation := _CONTINUATION.match(lines[index])):
        source.append(lines[index][continuation.end() :])
        index += 1
    if index == 1 and not parse(source[0].strip()):
        index = _unprompted_length([source[0], *lines[1:]])
        source += lines[1:index]
    output = [_RESULT_LABEL.sub("", line) for line in lines[index:]]
    remarks = [line.strip() for line in output if line.lstrip().startswith("# ")]
    shown = "\n".join(line for line in output if not line.lstrip().startswith("# "))
    code = "\n".join(source).rstrip()
    if len(source) == 1 and re.match(r" \S", code):
        code = code.lstrip()
    return Prompt("\n".join([code, *remarks]), textwrap.dedent(shown).strip("\n"))


def _unprompted_length(lines: Sequence[str]) -> int:
    """The number of lines in a statement whose later lines were pasted with no `...` prompt."""
    statements = split_statements(lines)
    length = len(next(statements).lines)
    if lines[length - 1].endswith(":") or lines[0].startswith("@"):
        for statement in statements:
            if statement.kind != "code" or not statement.lines[0].startswith((" ", "\t", "def ", "else", "except")):
                break
            length += len(statement.lines)
    return length
