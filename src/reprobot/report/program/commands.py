"""Sorts a report's shell commands into those that show the bug and those that only set a machine up."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from reprobot.report.piece import Piece
from reprobot.report.text.shell import HELPERS, PYTHON, words_of
from reprobot.report.vocabulary import Vocabulary

_ASKS_ABOUT_SETUP = re.compile(r"__version__|VERSION|--version| -V$|show_versions|collect_env|--bug-report|\bfreeze\b")
"""A command that only prints versions, such as `pip freeze`."""
_PATH_OPTION = re.compile(r"--(?:\w+[-_])*(?:dir|file|path|config|rcfile)")
"""An option whose value is a path, such as `--config`."""
_OUTPUT_OPTION = re.compile(r"-o|--\S*(?:out|log|cache|dest)\S*|>>?")
"""An option or redirection whose value is written and not read, such as `--output`."""
_PATH = re.compile(
    r"(?:\w+=)?((?:[\w.~-]*/)*(?:[\w-]+\.(?:pyi?|npy|npz|h5|pb|toml|cfg|ini|ya?ml|json|csv|txt|rst|md|tflite|onnx)"
    r"|(?<=/)))(?:\[\w+\]|::\S+)?"
)
_VARIABLES_AND_SCRIPT = re.compile(r"((?:(?!PYTHON|LD_)[A-Z][A-Z\d_]*+=[^\s$]*+ +)++)(python[\d.]* \S+\.py\b.*)")
"""A command such as `DEBUG=1 python a.py`, unless a variable must be set before Python starts."""
_MAX_COMMANDS = 100


class ShellCommand(NamedTuple):
    kind: Literal["script", "inline", "pytest", "tool", "helper"]
    """`script` is a plain `python FILE`, `inline` is `python -c`, and `tool` is one of the package's own."""
    text: str
    file: str = ""
    arguments: tuple[str, ...] = ()


def commands_of(piece: Piece, vocabulary: Vocabulary) -> list[ShellCommand]:
    """The piece's commands that belong in a program. Installs and version queries are left out."""
    texts = (text for prompt in piece.prompts[:_MAX_COMMANDS] for text in _with_exports(prompt.source))
    return [command for text in texts if (command := _command(text, vocabulary))]


def _with_exports(text: str) -> list[str]:
    """Splits `A=1 python a.py` into `export A=1` and `python a.py`, so that the script can be a Python step."""
    found = _VARIABLES_AND_SCRIPT.fullmatch(text)
    return [f"export {found[1].strip()}", found[2]] if found else [text]


def _command(text: str, vocabulary: Vocabulary) -> ShellCommand | None:
    """The command with its kind, or None if it has no part in showing the bug."""
    text = re.sub(r"^(?:uv|poetry|pipenv) run |^time ", "", text)
    words = words_of(text)
    if not words:
        return None
    program, *rest = words
    if program in HELPERS:
        return ShellCommand("helper", text, arguments=tuple(rest))
    if _ASKS_ABOUT_SETUP.search(text) and len(text) < 200:
        return None
    if PYTHON.fullmatch(program):
        is_plain = text.startswith(program)
        return _python_command(text.replace(program, "python", 1), rest, vocabulary, is_plain=is_plain)
    name = program.rpartition("/")[2]
    if name in ("pytest", "py.test"):
        return ShellCommand("pytest", text.replace(program, "python -m pytest", 1), arguments=tuple(rest))
    return (
        ShellCommand("tool", text.replace(program, name, 1), arguments=tuple(rest))
        if vocabulary.is_script(name)
        else None
    )


def _python_command(text: str, words: Sequence[str], vocabulary: Vocabulary, *, is_plain: bool) -> ShellCommand | None:
    """The same for a `python` command with arguments `words`. `is_plain`: no variables are set in front of it."""
    match words:
        case ["-c", code] if is_plain:
            return ShellCommand("inline", code)
        case ["-m", "pytest", *rest]:
            return ShellCommand("pytest", text, arguments=tuple(rest))
        case ["-m", module, *rest]:
            return ShellCommand("tool", text, arguments=tuple(rest)) if vocabulary.owns(module) else None
        case [file, *rest] if is_plain and file.endswith(".py") and not re.search(r"[|<>&;]", text):
            return ShellCommand("script", text, file, tuple(rest))
    if "-c" in words or any(word.endswith(".py") for word in words):
        return ShellCommand("tool", text, arguments=tuple(words))
    return None


def paths_read(command: ShellCommand) -> Iterator[str]:
    """The command's arguments that look like input files or folders."""
    if command.kind == "helper":
        return
    words = [part for word in command.arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    for before, word in zip(["", *words], words, strict=False):
        if _OUTPUT_OPTION.fullmatch(before) or len(word) > 200:
            continue
        if path := _PATH.fullmatch(word):
            yield path[1]
        elif _PATH_OPTION.fullmatch(before) and not word.startswith("-"):
            yield word


def paths_written(command: ShellCommand) -> Iterator[str]:
    """The paths that the command may create."""
    yield from re.findall(r">>? ?([\w./-]+)", command.text)
    # Any argument of a tool may be a path that it creates for the next command.
    if command.kind != "helper" or command.text.startswith(("mkdir", "touch", "cp", "mv", "ln")):
        yield from command.arguments
