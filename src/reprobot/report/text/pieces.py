"""Cuts blocks into pieces of Python, shell commands, output and prose. A fence's tag is only a hint."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from msgspec.structs import replace

from reprobot.report.document import Block
from reprobot.report.literals import unshielded
from reprobot.report.piece import Piece, Prompt
from reprobot.report.syntax import parse
from reprobot.report.text.code_and_text import split_code_from_text
from reprobot.report.text.languages import language_of, language_of_tag
from reprobot.report.text.lines import is_sentence
from reprobot.report.text.sessions import PROMPT, read_session
from reprobot.report.text.shell import FILE_NAME, command_in, read_commands
from reprobot.report.text.statements import split_statements
from reprobot.report.vocabulary import Vocabulary
from reprobot.text import printable

_DATA_TAGS = frozenset(
    {"toml", "ini", "cfg", "yaml", "yml", "json", "xml", "html", "rst", "csv", "sql", "jinja", "diff", "patch", "md"}
)
_IMPORT = re.compile(r"\s*+(?:import (?!android|java\.|org\.)[\w.]+(?:, ?[\w.]+)*(?: as \w+)?$|from [\w.]+ import )")
_NAME_COMMENT = re.compile(
    rf"(?:#+|//|\.\.) *[-= ]*(?:(?:in|file(?:name)?:?|contents? of|save as) )?`?({FILE_NAME})`?[-=: ]*"
)
"""A comment that names its file, such as `# file: app.py`."""
_PATH_LINE = re.compile(rf"(?:#+|//|==>|[-=]{{2,}})? ?(?:[Ff]ile(?:name)?: )?({FILE_NAME}):?(?: ?(?:<==|[-=]{{2,}}))?")
"""A line that holds only a path and its decoration, such as `==> pkg/a.py <==`."""
_NAME_IN_CAPTION = re.compile(rf"(?<![\w/.:-])({FILE_NAME})(?![\w/])")
_LOOKS_LIKE_INPUT = re.compile(r"^(?!array\(|tensor\(|tf\.Tensor\(|True|False|None|nan)[A-Za-z_%]|^\(.*[A-Za-z]")
"""Text after a prompt that is code, such as `f(x)`, and not a printed value such as array([1])."""
_INLINE_CODE = re.compile(r"(?<![^\s(])`([^`\n]{5,300})`")
_SESSION_GOES_ON = re.compile(r"[\s#]|>>>|In \[|Traceback|During|The above|\S+(?:Error:| in )")
"""The start of a line that belongs to a session even if it reads like a sentence, such as `During handling`."""
_INTRODUCES_OUTPUT = re.compile(
    r"(?:\b(?:output|result)s?(?: is| was)?|\b(?:gives|prints|returns|yields|produces|get|got|expect|expected"
    r"|should be)(?: this)?)(?: (?:on|in|with) (?:[\w-]+ )?v?\d[\w.]*)?\W*$",
    re.IGNORECASE,
)
"""The end of a caption that announces output, such as `This prints:` or `Output on 1.2:`."""
_INTRODUCES_EXPECTED = re.compile(
    r"(?:^\W*(?:expected|wanted|desired)(?: \w+){0,2}|(?:\bshould|(?:I|we)(?:'d| would)? expect(?:ed)?)"
    r"(?: (?:it|to|be|raise|throw|get|see|this|an?|error|something|like|instead))*)\W*$",
    re.IGNORECASE,
)
"""The end of a caption that announces the right output, such as `I would expect:`."""
_CAPTION_OF_OUTPUT = re.compile(r"output|error|\brun|\bget\b|result|source|\bline\b|https?:", re.IGNORECASE)
"""Words which show that a file name in a caption is not the next block's name, as in `When I run a.py`."""


def cut_pieces(blocks: Iterable[Block], vocabulary: Vocabulary) -> list[Piece]:
    """The blocks' pieces in order, each with its role, caption and file name."""
    pieces: list[Piece] = []
    has_code = False
    for block in (part for whole in blocks for part in _split_at_indented_output(whole)):
        found = list(_pieces_of(block, vocabulary))
        if has_code and _is_introduced_as_output(block, found, _caption(pieces[-1], block)[-80:]):
            found = [Piece("output", "\n".join(block.lines).strip("\n"))]
        elif has_code and block.role in ("actual", "expected") and [piece.kind for piece in found] == ["python"]:
            # A value between backticks may parse as a call, as `datetime.time(0, 30)` does.
            is_inline_value = re.fullmatch(r"`[^`\n]+`", "\n".join(block.lines).strip())
            found = [Piece("output", found[0].text)] if is_inline_value else found
        has_code = has_code or any(piece.kind == "python" for piece in found)
        for piece in _with_inline_commands(found, vocabulary):
            caption = _caption(pieces[-1], block) if pieces else block.heading
            if piece.kind == "output" and (piece.prompts or (not caption and _is_labelled_by_version(pieces))):
                caption = pieces[-1].caption
            role = "expected" if piece.kind == "output" and _INTRODUCES_EXPECTED.search(caption[-80:]) else block.role
            piece = replace(
                piece, fenced=block.fenced, tag=block.tag, heading=block.heading, role=role, caption=caption
            )
            pieces.append(_with_file_name(_unshielded_piece(piece), block))
    return pieces


def _unshielded_piece(piece: Piece) -> Piece:
    """The piece with its string literals as they were written. Only code and files keep control characters."""
    text = unshielded(piece.text)
    prompts = (Prompt(unshielded(each.source), printable(unshielded(each.output))) for each in piece.prompts)
    is_run = piece.kind in ("python", "shell", "file")
    return replace(piece, text=text if is_run else printable(text), prompts=tuple(prompts))


def _is_labelled_by_version(pieces: Sequence[Piece]) -> bool:
    """Whether the last piece is a command under a caption such as "With 1.2:", which then labels its output too."""
    return bool(pieces) and pieces[-1].kind == "shell" and bool(re.fullmatch(r".{0,30}\d\.\d+\W*:", pieces[-1].caption))


def _with_inline_commands(pieces: Iterable[Piece], vocabulary: Vocabulary) -> Iterator[Piece]:
    """The pieces, plus a shell piece for each command that prose quotes between backticks.

    The command is put before its sentence, so that the sentence stays the caption of what follows.
    """
    for piece in pieces:
        for quoted in _INLINE_CODE.findall(piece.text) if piece.kind == "prose" else ():
            command = command_in(quoted, vocabulary, fenced=False)
            if not command or " -c " in command:
                continue
            # With fewer words, the sentence only names the command.
            words = command.split()
            if len(words) >= (2 if vocabulary.is_script(words[0]) else 3):
                yield Piece("shell", command, prompts=(Prompt(command),))
        yield piece


def _split_at_indented_output(block: Block) -> Iterator[Block]:
    """An unfenced block in parts, where each indented stretch of output becomes a fenced block of its own."""
    if block.fenced:
        yield block
        return
    lines: list[str] = []
    for is_indented, group in groupby(_with_indent_flags(block.lines), lambda pair: pair[0]):
        run = [line for _, line in group]
        caption = next((line for line in reversed(lines[-2:]) if line), "")
        is_output = is_indented and (
            _INTRODUCES_OUTPUT.search(caption[-80:]) or (is_sentence(caption) and _is_no_code(run))
        )
        if is_output and not re.search(r"Traceback|Error", "".join(run)):
            yield replace(block, lines=tuple(lines))
            yield replace(block, lines=tuple(run), fenced=True)
            lines = []
        else:
            lines += run
    yield replace(block, lines=tuple(lines))


def _is_no_code(lines: Sequence[str]) -> bool:
    is_other = any(PROMPT.match(line) or line.lstrip().startswith(("$", "- ", "* ")) for line in lines)
    return not is_other and all(each.kind not in ("code", "broken") for each in split_statements(lines))


def _with_indent_flags(lines: Sequence[str]) -> Iterator[tuple[bool, str]]:
    """Each line, with whether it is indented. A blank line counts as the line before it does."""
    is_indented = False
    for line in lines:
        is_indented = line.startswith(("    ", "\t")) if line else is_indented
        yield is_indented, line


def _is_introduced_as_output(block: Block, pieces: Sequence[Piece], caption: str) -> bool:
    """Whether the caption says that the block is output, though it may parse as Python, as `fpr = [0., 1.]` does."""
    if not block.fenced or any(piece.prompts for piece in pieces) or not _INTRODUCES_OUTPUT.search(caption):
        return False
    return not any(_IMPORT.match(line) or re.match(r"\s*(?:print\(|assert )", line) for line in block.lines)


def _caption(before: Piece, block: Block) -> str:
    """The line that introduces a piece: its heading if that is new, or else the last line of the piece `before`."""
    if before.heading != block.heading:
        return block.heading
    last = before.text[-400:].rpartition("\n")[2].strip().replace("\uff1a", ":")
    return last if before.kind == "prose" or last.endswith(":") else ""


def _with_file_name(piece: Piece, block: Block) -> Piece:
    """The piece with the file name that its fence, first line or caption gives it."""
    if piece.name or piece.kind in ("shell", "prose") or piece.prompts:
        return piece
    first, _, rest = piece.text.lstrip("\n").partition("\n")
    comment = _NAME_COMMENT.fullmatch(first.strip())
    names = _NAME_IN_CAPTION.findall(piece.caption)
    if piece.kind != "python" and _CAPTION_OF_OUTPUT.search(_NAME_IN_CAPTION.sub("", piece.caption)):
        names = []
    name = block.name or (comment[1] if comment else names[-1] if names else "")
    if not name:
        return piece
    if name.endswith(".py"):
        is_module = piece.kind == "python" or (piece.fenced and parse(piece.text))
        return replace(piece, kind="python", name=name) if is_module else piece
    if piece.fenced and (piece.kind != "python" or comment or block.name):
        return replace(piece, kind="file", name=name, text=rest if comment else piece.text)
    return piece


def _pieces_of(block: Block, vocabulary: Vocabulary) -> Iterator[Piece]:
    """One block's pieces, without captions or roles. Consecutive commands become one shell piece."""
    text = "\n".join(block.lines).strip("\n")
    if block.fenced and (files := list(_listed_files(text.split("\n")))):
        yield from files
        return
    if block.fenced and not any(_IMPORT.match(line) or PROMPT.match(line) for line in block.lines):
        if block.tag in _DATA_TAGS and not re.search(r"Traceback|Error: ", text):
            yield Piece("file", text)
            return
        if language_of_tag(block.tag) or language_of(block.lines):
            yield Piece("foreign" if not re.search(r"Error\b|Exception\b|Check failed", text) else "output", text)
            return
    for is_shell, group in groupby(_split_block(block, vocabulary), lambda piece: piece.kind == "shell"):
        if is_shell:
            commands = list(group)
            prompts = tuple(prompt for command in commands for prompt in command.prompts)
            yield Piece("shell", "\n".join(command.text for command in commands), prompts=prompts)
        else:
            yield from group


def _listed_files(lines: Sequence[str]) -> Iterator[Piece]:
    """The files of a fence that lists several, each under a line that holds its path.

    A fence with only Python files under `# name.py` comments is left to `_split_files`.
    """
    named = {index: found[1] for index, line in enumerate(lines) if (found := _PATH_LINE.fullmatch(line))}
    bodies = ["\n".join(lines[start + 1 : end]).strip("\n") for start, end in pairwise([*named, len(lines)])]
    is_plain_python = all(lines[index].startswith("#") and name.endswith(".py") for index, name in named.items())
    has_commands = any(line.startswith(("$ ", ">>>")) for line in lines)
    if 0 not in named or sum(map(bool, bodies)) < 2 or is_plain_python or has_commands:
        return
    for name, body in zip(named.values(), map(textwrap.dedent, bodies), strict=True):
        yield Piece("python" if name.endswith(".py") and body else "file", body, name=name)


def _split_block(block: Block, vocabulary: Vocabulary) -> Iterator[Piece]:
    """Cuts a block into sessions, commands, and the code and text between them."""
    lines: Sequence[str] = block.lines if block.fenced else [_unquoted(line) for line in block.lines]
    if block.fenced and all(line.startswith("> ") for line in lines if line):
        lines = [line[2:] for line in lines]
    is_script = block.fenced and any(map(_IMPORT.match, lines)) and parse("\n".join(lines))
    lines = lines if is_script else _answers_as_comments(lines)
    start = index = 0
    is_answer = False  # whether the lines since `start` follow a command at a prompt
    while index < len(lines) and not is_script:
        if PROMPT.match(lines[index]):
            end = _end_of_session(lines, index, vocabulary, fenced=block.fenced)
            found = read_session(lines[index:end])
        elif lines[index] and command_in(lines[index], vocabulary, fenced=block.fenced):
            found, end = read_commands(lines, index, vocabulary, fenced=block.fenced)
        else:
            index += 1
            continue
        yield from _unprompted_pieces(lines[start:index], block, is_answer=is_answer)
        yield from found
        is_answer = block.fenced and lines[index].startswith("$ ") and found[0].kind == "shell"
        start = index = end
    yield from _unprompted_pieces(lines[start:], block, is_answer=is_answer)


def _answers_as_comments(lines: Sequence[str]) -> Sequence[str]:
    """The lines with `>>> 3` turned into `# prints 3`, if the reporter marks results with `>>>` and not code."""
    prompted = [line[found.end() :] for line in lines if (found := PROMPT.match(line))]
    if not prompted or PROMPT.match(next(filter(None, lines))) or any(map(_LOOKS_LIKE_INPUT.search, prompted)):
        return lines
    return [PROMPT.sub("# prints ", line, count=1) if PROMPT.match(line) else line for line in lines]


def _end_of_session(lines: Sequence[str], start: int, vocabulary: Vocabulary, *, fenced: bool) -> int:
    for index in range(start + 1, len(lines)):
        line = lines[index]
        if line.startswith("$ ") and command_in(line, vocabulary, fenced=fenced):
            return index
        if not fenced and not lines[index - 1] and is_sentence(line) and not _SESSION_GOES_ON.match(line):
            return index
    return len(lines)


def _unquoted(line: str) -> str:
    """The line without backticks that wrap it, or that open or close a span of several lines."""
    if "`" not in line or "`" in line.strip().strip("`"):
        return line
    return line.replace("`", "").rstrip()


def _unprompted_pieces(lines: Sequence[str], block: Block, *, is_answer: bool) -> Iterator[Piece]:
    """The pieces of lines that have no prompt. `is_answer` says that they follow a `$` command, as its output."""
    if is_answer and lines and lines[0] and not any(map(_IMPORT.match, lines)):
        yield Piece("output", "\n".join(lines).strip("\n"))
        return
    for piece in split_code_from_text(lines, fenced=block.fenced):
        if piece.kind == "python":
            yield from _split_files(piece)
        elif block.fenced and not _is_prose(piece.text, block):
            yield piece
        else:
            yield replace(piece, kind="prose")


def _is_prose(text: str, block: Block) -> bool:
    """Whether fenced text is the reporter's own words, as some forms fence every field."""
    if block.tag not in ("shell", "markdown") or re.search(r"log|output|result|error", block.heading, re.IGNORECASE):
        return False
    return is_sentence(text.partition("\n")[0]) and not re.search(r"Traceback|^\d{4}-\d\d-", text, re.MULTILINE)


def _split_files(piece: Piece) -> Iterator[Piece]:
    """Cuts Python at each comment that names a file, such as `# a.py`, if there are at least two."""
    lines = piece.lines
    starts = [index for index, line in enumerate(lines) if line.startswith("#") and _NAME_COMMENT.fullmatch(line)]
    if len(starts) < 2:
        starts = []
    for start, end in zip([0, *starts], [*starts, len(lines)], strict=True):
        if any(lines[start:end]):
            yield replace(piece, text="\n".join(lines[start:end]).strip("\n"))
