"""Reads shell commands, with or without prompts."""

import re
import shlex
from collections.abc import Iterator, Sequence

from reprobot.report.piece import Piece, Prompt
from reprobot.report.text.lines import is_sentence
from reprobot.report.vocabulary import Vocabulary

PYTHON = re.compile(r"(?:\S*/)?(?:i?python[\d.]*(?:\.exe)?|py)")
FILE_NAME = r"[\w.][\w./-]{0,80}\.(?:pyi?|toml|cfg|ini|ya?ml|json|csv|tsv|txt|rst|md|html|xml|j2|jinja2?|sql|env)"
HELPERS = frozenset({"mkdir", "echo", "printf", "touch", "export", "cd", "cp", "mv", "rm", "ln", "cat", "grep", "ls"})
"""Commands that only prepare or inspect files and variables, and cannot show a bug themselves."""

_PROMPT = re.compile(
    r"\s*+(?:\([\w.-]+\) ?)?(?:\$ |[%\u276f\u279c] +(?=[a-z])|\[?[\w.-]+@[\w.-]+[: ][^$#%]{0,120}[$#%] "
    r"|[~/][\w./~-]{0,120} ?\$ |(?:PS )?[A-Z]:\\[^>]{0,200}> ?)"
)
"""A shell prompt, such as `$ ls` or `(venv) me@host:~$ ls`, up to the command."""
_TOOLS = re.compile(
    r"(?:\S*/)?(?:pip[\d.]*|pipx|uv|conda|mamba|poetry|virtualenv|git|docker|bazel|sudo|apt(?:-get)?|wget|curl|pytest)"
)
_ASSIGNMENTS = re.compile(r"(?:[A-Z_][A-Z\d_]*+=\S*+ +)*+")
_HEREDOC = re.compile(r"<<-? ?['\"]?(\w+)['\"]?")
_WRITES_FILE = re.compile(r"cat (?:<<\S+ ?\S* )?> ?([\w./-]+)(?: ?<<.*)?")
"""A command whose next lines are written to a file, such as `cat > a.py <<EOF`."""
_SHOWS_FILE = re.compile(r"(?:cat|type|bat) ([\w./-]+\.\w+)")
"""A command whose next lines are a file's content, such as `cat a.py`."""
_MAX_COMMAND_LINES = 200


def words_of(command: str) -> list[str]:
    """The command's words, without the variables set in front of it."""
    assignments = _ASSIGNMENTS.match(command)
    try:
        return shlex.split(command[assignments.end() if assignments else 0 :][:20_000].replace("\\\n", " "))
    except ValueError:
        return []


def command_in(line: str, vocabulary: Vocabulary, *, fenced: bool) -> str | None:
    """The command that the line starts, without its prompt. None if the line is prose, Python or output."""
    if prompt := _PROMPT.match(line):
        return line[prompt.end() :].strip()
    command = line.strip().removeprefix("$").removeprefix("> ")
    assignments = _ASSIGNMENTS.match(command)
    first, _, rest = command[assignments.end() if assignments else 0 :].partition(" ")
    if re.match(r"[-+*/]?= |[:(,]|v?\d+\.\d|[Vv]ersion|\s", rest) or not rest:
        return command if fenced and command in ("pytest", *vocabulary.reading.scripts) else None
    if PYTHON.fullmatch(first):
        return command if re.match(r"-\w|\S+\.py\b", rest) else None
    if _TOOLS.fullmatch(first):
        return command if rest.startswith("install ") or not is_sentence(command) else None
    if vocabulary.is_script(first):
        has_arguments = re.search(r"(?:^| )--?[a-z]|\w[./]\w|^\.$", rest)
        is_command = has_arguments and ((fenced and " --" in command) or not is_sentence(rest))
        return command if is_command or (fenced and len(rest.split()) == 1 and rest.islower()) else None
    return command if fenced and first in HELPERS and not is_sentence(command) else None


def read_commands(lines: Sequence[str], start: int, vocabulary: Vocabulary, *, fenced: bool) -> tuple[list[Piece], int]:
    """The command that starts on that line, or the file that it shows or writes, and the index of the next line."""
    command = command_in(lines[start], vocabulary, fenced=fenced) or ""
    end = start + 1
    while end < min(len(lines), start + _MAX_COMMAND_LINES) and _is_unfinished(command):
        command += "\n" + lines[end]
        end += 1
    heredoc = _HEREDOC.search(command)
    written = _WRITES_FILE.fullmatch(command)
    shown = _SHOWS_FILE.fullmatch(command) if fenced and _PROMPT.match(lines[start]) else None
    if not (heredoc or written or shown):
        return [Piece("shell", command, prompts=tuple(map(Prompt, _split_chain(command))))], end
    body = list(_body(lines, end, heredoc[1] if heredoc else None))
    end += len(body)
    if end < len(lines) and not _PROMPT.match(lines[end]):
        end += 1
    text = "\n".join(body)
    if named := written or shown:
        return [Piece("python" if named[1].endswith(".py") else "file", text, name=named[1])], end
    if PYTHON.fullmatch(command.split()[0]):
        return [Piece("python", text)], end
    whole = f"{command}\n{text}\n{heredoc[1] if heredoc else ''}"
    return [Piece("shell", whole, prompts=(Prompt(whole),))], end


def _is_unfinished(command: str) -> bool:
    return command.endswith("\\") or (" -c " in command[:200] and not words_of(command))


def _body(lines: Sequence[str], start: int, terminator: str | None) -> Iterator[str]:
    """The lines of a here-document up to `terminator` or, without one, of a file up to the next prompt."""
    for index in range(start, len(lines)):
        line = lines[index]
        if line.strip() == terminator or (not terminator and (_PROMPT.match(line) or line in ("<EOF>", "^D", "EOF"))):
            return
        yield line


def _split_chain(command: str) -> list[str]:
    """The commands in `a && b`. A command with quotes stays whole, as the `&&` may be inside them."""
    return [command] if re.search(r"[\"']", command) else [part.strip() for part in command.split("&&")]
