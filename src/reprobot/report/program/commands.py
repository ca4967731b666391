"""Sorts a report's shell commands into those that show the bug and those that only set a machine up."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from reprobot.report.piece import Piece
from reprobot.report.text.shell import HELPERS, PYTHON, words_of
from reprobot.report.vocabulary import Vocabulary

_ASKS_ABOUT_SETUP = re.compile(r"__version__|VERSION|--version| -V$|show_versions|collect_env|--bug-report|\bfreeze\b")
_FOLDER_OPTION = re.compile(r"--(?:\w+[-_])*(?:dir|file|path|config|rcfile)")
_OUTPUT_OPTION = re.compile(r"-o|--\S*(?:out|log|cache|dest)\S*|>>?")
_PATH = re.compile(
    r"(?:\w+=)?((?:[\w.~-]*/)*(?:[\w-]+\.(?:pyi?|npy|npz|h5|pb|toml|cfg|ini|ya?ml|json|csv|txt|rst|md|tflite|onnx)"
    r"|(?<=/)))(?:\[\w+\]|::\S+)?"
)
_VARIABLES_AND_SCRIPT = re.compile(r"((?:(?!PYTHON|LD_)[A-Z][A-Z\d_]*+=[^\s$]*+ +)++)(python[\d.]* \S+\.py\b.*)")
_MAX_COMMANDS = 100


class ShellCommand(NamedTuple):
    kind: Literal["script", "inline", "pytest", "tool", "helper"]
    """`script` is a plain `python FILE`, `inline` is `python -c`, and `tool` is one of the package's own."""
    text: str
    file: str = ""
    arguments: tuple[str, ...] = ()


def commands_of(piece: Piece, vocabulary: Vocabulary) -> list[ShellCommand]:
    texts = (text for prompt in piece.prompts[:_MAX_COMMANDS] for text in _with_exports(prompt.source))
    return [command for text in texts if (command := _command(text, vocabulary))]


def _with_exports(text: str) -> list[str]:
    """Splits off variables that a script can as well set for itself, so that it stays a Python step."""
    found = _VARIABLES_AND_SCRIPT.fullmatch(text)
    return [f"export {found[1].strip()}", found[2]] if found else [text]


def _command(text: str, vocabulary: Vocabulary) -> ShellCommand | None:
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
    if command.kind == "helper":
        return
    words = [part for word in command.arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    for before, word in zip(["", *words], words, strict=False):
        if _OUTPUT_OPTION.fullmatch(before) or len(word) > 200:
            continue
        if path := _PATH.fullmatch(word):
            yield path[1]
        elif _FOLDER_OPTION.fullmatch(before) and not word.startswith("-"):
            yield word


def paths_written(command: ShellCommand) -> Iterator[str]:
    yield from re.findall(r">>? ?([\w./-]+)", command.text)
    # A tool may make whatever it is told to, for the next command to use.
    if command.kind != "helper" or command.text.startswith(("mkdir", "touch", "cp", "mv", "ln")):
        yield from command.arguments
