"""Adds the command that a report leaves out, for a package that takes Python code as its input."""

import re
import shlex
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from msgspec.structs import replace

from reprobot.profiles.reading import Tool
from reprobot.report.piece import Piece, Prompt, lines_of
from reprobot.report.setup.fields import Field
from reprobot.report.syntax import imported_modules, parse
from reprobot.report.text.lines import URL
from reprobot.report.text.shell import words_of
from reprobot.report.vocabulary import Vocabulary

_ASKS_FOR_FLAGS = re.compile(r"flags|command|arguments")
_NAMES_A_FILE = re.compile(r"(?:^|--> |cannot format )(?:\S*/)?([\w-]+\.pyi?):")
"""The file name in a tool's message, as in `app.py:3: error`."""
_WANTS_NO_ERROR = re.compile(
    r"\bno (?:\w+ )?(?:errors?|warnings?|diagnostics?|violations?|issues)\b|false.positive"
    r"|should (?:pass|type.?check|be accepted)|should(?:n't| not) (?:be )?(?:report|complain|flag|emit|trigger)",
    re.IGNORECASE,
)
"""Words that say the tool should accept the code, such as `false positive`."""
_MAX_INPUTS = 6
_MAX_FLAGS = 30


def with_tool_commands(
    title: str, pieces: Sequence[Piece], fields: Sequence[Field], vocabulary: Vocabulary, tool: Tool
) -> list[Piece]:
    """The pieces, with the tool's commands after each block of input, unless the report has such a command.

    Also adds the output that comments note and, if the report expects no error, the tool's clean output.
    """
    pieces = [_named_if_settings(piece, tool) for piece in pieces]
    inputs = [index for index, piece in enumerate(pieces) if _is_input(piece, vocabulary)][:_MAX_INPUTS]
    if tool.prints_code:
        pieces = [replace(piece, kind="output") if index in inputs[1:] else piece for index, piece in enumerate(pieces)]
        inputs = inputs[:1]
    shown = lines_of(piece for piece in pieces if piece.kind in ("output", "prose"))
    file = next((found[1] for line in shown if (found := _NAMES_A_FILE.search(line[:300]))), tool.file)
    flags = shlex.join(_flags(title, pieces, fields, tool))
    has_command = any(_runs_the_tool(piece, vocabulary) for piece in pieces)
    has_output = any(piece.kind == "output" for piece in pieces)
    result = []
    for index, piece in enumerate(pieces):
        result.append(piece)
        if index in inputs and not has_command:
            name = piece.name or file
            result += (_command(each, name, flags, piece) for each in tool.commands)
            result += [] if has_output else _noted_output(piece, name, tool)
    expectations = [title, *lines_of(piece for piece in pieces if piece.kind == "prose" and piece.role == "expected")]
    if inputs and tool.clean and any(_WANTS_NO_ERROR.search(line[:1000]) for line in expectations):
        result.append(Piece("output", tool.clean, role="expected", heading="Expected output"))
    return result


def _is_input(piece: Piece, vocabulary: Vocabulary) -> bool:
    """Whether the piece is code for the tool to check. Code that imports the package is a script to run instead."""
    if piece.kind != "python" or piece.prompts or piece.role in ("aside", "environment"):
        return False
    tree = parse(piece.text)
    return not (tree and any(map(vocabulary.owns, imported_modules(tree))))


def _runs_the_tool(piece: Piece, vocabulary: Vocabulary) -> bool:
    """Whether the piece has a command that runs the tool on a file or folder."""
    commands = (words_of(prompt.source) for prompt in piece.prompts if piece.kind == "shell")
    with_targets = (words for words in commands if any(re.search(r"\.pyi?$|/|^\.$", word) for word in words[1:]))
    return any(map(vocabulary.is_script, (word for words in with_targets for word in words[:3])))


def _named_if_settings(piece: Piece, tool: Tool) -> Piece:
    """The piece as a settings file with the profile's name for it, if it is one, as a `[mypy]` block is."""
    if piece.fenced and piece.kind != "shell":
        for pattern, name in tool.settings.items():
            if re.search(f"(?m)^(?:{pattern})", piece.text) and not piece.name.endswith(name.rpartition(".")[2]):
                return replace(piece, kind="file", name=name)
    return piece


def _flags(title: str, pieces: Sequence[Piece], fields: Sequence[Field], tool: Tool) -> list[str]:
    """The reporter's options for the tool, from a form's field or a command, or implied by the title or a link."""
    program = tool.commands[0].split()[0]
    answers = [field.value.partition("\n")[0] for field in fields if _ASKS_FOR_FLAGS.search(field.label)]
    answers += [piece.text for piece in pieces if piece.kind == "shell" and piece.text.startswith(f"{program} ")]
    given = next(filter(None, (list(_options_in(answer)) for answer in answers)), [])
    text = unquote(" ".join([title, *(found[0] for piece in pieces for found in URL.finditer(piece.text))]))
    implied = (
        option.replace("{}", part)
        for pattern, option in tool.flags.items()
        for found in re.findall(pattern, text)
        for part in found.split(",")
    )
    return [*given, *(flag for flag in dict.fromkeys(implied) if flag not in given)][:_MAX_FLAGS]


def _options_in(answer: str) -> Iterator[str]:
    """The options with their values, and not the words or files around them."""
    words = [word.rstrip(",") for word in words_of(answer)]
    for before, word, after in zip(["", *words], words, [*words[1:], "-"], strict=False):
        # A sentence may go on after the last option, as in "--strict is enough".
        is_value = re.fullmatch(r"--?[a-z][\w-]*", before) and (after.startswith("-") or after.endswith(".py"))
        if (re.match(r"--?[A-Za-z]", word) and word != "--version") or (is_value and not word.endswith((".py", "."))):
            yield word


def _command(template: str, file: str, flags: str, code: Piece) -> Piece:
    """A shell piece that runs one of the profile's command templates on the code."""
    text = template.replace("{file}", shlex.quote(file)).replace(" {flags}", f" {flags}".rstrip())
    prompts = tuple(map(Prompt, text.split(" && ", template.count(" && "))))
    repairs = (f"gave the code to `{prompts[0].source}`",)
    return Piece("shell", text, prompts=prompts, repairs=repairs, fenced=True, heading=code.heading, role=code.role)


def _noted_output(code: Piece, file: str, tool: Tool) -> list[Piece]:
    """The tool's output, rebuilt from comments: `# error: x` on line 3 gives `main.py:3: error: x`."""
    notes = (re.search(f"# ({tool.comment})", line[:500]) for line in code.lines if tool.comment)
    lines = [f"{file}:{number}: {note[1]}" for number, note in enumerate(notes, 1) if note]
    return [Piece("output", "\n".join(lines), fenced=True)] if lines else []
