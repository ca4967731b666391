"""Finds the exceptions that a report shows: in tracebacks, on lines of their own, in comments and in sentences."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reprobot.report.lines import FRAME, LOG, TRACEBACK
from reprobot.report.piece import Piece
from reprobot.report.syntax import indentation

_MODULE = r"(?:[A-Za-z_]\w{0,60}\.){0,10}"
_CLASS = rf"{_MODULE}(?:_?[A-Z]\w{{0,60}}(?:Error|Exception)|StopIteration|KeyboardInterrupt|SystemExit)"
_UNUSUAL_CLASS = r"(?:Exception|(?:[a-z_]\w{0,60}\.){2,10}(?!\w*Warning)[A-Z][a-z]\w{0,60})(?=: \S)"
_NAMED_LINE = re.compile(rf"({_CLASS}|{_UNUSUAL_CLASS})(?: \(see above for traceback\))?(?: ?:\s*(.*))?")
_PRINTED_BY_HANDLER = re.compile(rf"(?:<class ')?({_CLASS})(?:'>)?[ :-]+(\S.*)")
_ANY_LINE = re.compile(
    rf"({_MODULE}_?[A-Z][a-z]\w{{0,60}}|(?:\w{{1,60}}\.){{1,10}}(?:error|timeout|[A-Z]\w+))(?::\s*(.*))?"
)
_NOT_A_CLASS = re.compile(
    r"Error|Note|Notes|Args|Returns|Raises|Example|Output|Warning|Hint|Input|Node|Parameters|None|True|False"
)
_PREFIX = re.compile(r"\s*+(?:E {2,}|> ?|\[rank\d+\]: ?|\| |\^C|Exception in thread \"[^\"]{1,80}\" |\*\*|`+)?\s*+")
_IN_TEXT = re.compile(rf"(?<![\w./])({_CLASS})\b(?!\.\w|\()(?:[`*]{{0,2}}: *(\S[^`\n]*))?")
_IPYTHON_HEADER = re.compile(r"\s*+([\w.]{1,200}?) *Traceback \(most")
_CHAIN = re.compile(r"During handling of the above|The above exception was the direct")
_END_OF_MESSAGE = re.compile(
    r"\s*+(?:>>>|In \[\d|\$ |[-=_]{5,}|Process finished|\S+\.py:\d+: \w+$|(?:I|We|My|Is|How|Why|Any|But|Thanks)\b"
    r"|at \S.*:\d+\)?$|Segmentation fault|Aborted|Exception ignored|\(\w+\) \S*[$>]|NOTE: If your import)"
)
_LIBRARY = re.compile(r"-packages|[/\\]lib[/\\]python|<frozen|\.pyx", re.IGNORECASE)
_ARROW = re.compile(r"\s*+(?:-{1,6}> ?\d+ +|> {3,})(\S.*)")
_WISHED = re.compile(
    r"(?:should|expect\w*|would|ought|instead of|rather than|n't|\bnot|\bno|never|without|\bexcept|catch\w*|prefer\w*)\b"
    r"(?:(?!\b(?:but|got|get|gets|however|raises|throws|with|due|because)\b)[^.,;:]){0,50}$",
    re.IGNORECASE,
)
_MAX_MESSAGE_LINES = 200


class Raised(NamedTuple):
    name: str
    message: str
    index: int
    """The piece that shows it."""
    certainty: int
    """3 in a traceback, 2 on a line of its own, 1 in a comment or with a message in a sentence, 0 if only named."""
    lines: tuple[str, ...] = ()
    """The source lines of the frames outside libraries, outermost first."""


def find_raised(title: str, pieces: Sequence[Piece]) -> list[Raised]:
    """Every exception, the likeliest to be the reported one first."""
    found = list(_in_text(title, -1))
    for index, piece in enumerate(pieces):
        if piece.kind == "python":
            for line in piece.text.split("\n"):
                found += (each._replace(certainty=1) for each in _in_text(line.partition("#")[2], index))
        elif piece.kind in ("output", "prose"):
            shown = list(_shown(piece, index))
            if piece.role == "environment" and re.search(r"show_versions|NameError", piece.text):
                # Collecting the versions went wrong, which is another story.
                continue
            if piece.role in ("expected", "fix"):
                shown = [
                    each for each in shown if each.certainty == 3 and piece.role == "expected" and _is_misplaced(piece)
                ]
            elif not shown:
                shown = [each for line in piece.text.split("\n") for each in _in_text(line, index)]
            found += shown
    return sorted(
        found,
        key=lambda each: (
            -each.certainty,
            each.name.rpartition(".")[2] not in title,
            not each.message and each.certainty < 2,
        ),
    )


def _is_misplaced(piece: Piece) -> bool:
    """Whether a traceback under "expected" is what happened, not what was wished for."""
    return not re.search(r"should|expect|like", piece.caption, re.IGNORECASE) or "-packages" in piece.text


def _in_text(line: str, index: int) -> Iterator[Raised]:
    if "Error" not in line and "Exception" not in line and "StopIteration" not in line:
        return
    for found in _IN_TEXT.finditer(line[:4000]):
        before = line[max(0, found.start() - 80) : found.start()]
        if not _WISHED.search(before) and not re.search(
            r"\b(?:raise|except|class|import) $", before[-8:] if line.startswith(" ") else ""
        ):
            message = (found[2] or "").strip()
            if before.endswith(('"', "'", "\u201c")):
                message = message.rpartition(before[-1].replace("\u201c", "\u201d"))[0] or message
            yield Raised(found[1], message, index, 1 if message else 0)


def _shown(piece: Piece, index: int) -> Iterator[Raised]:
    lines = piece.text.split("\n")
    last: Raised | None = None
    frames: list[str] = []
    header = ""
    in_traceback = in_library = is_chained = is_ignored = False
    position = 0
    while position < len(lines):
        line = lines[position]
        position += 1
        if _CHAIN.search(line):
            is_chained = True
        elif line.startswith("Exception ignored"):
            is_ignored = last is not None
        elif TRACEBACK.search(line):
            in_traceback = True
            header = named[1] if (named := _IPYTHON_HEADER.match(line)) else ""
        elif arrow := _ARROW.fullmatch(line):
            in_traceback = True
            frames += [] if in_library else [arrow[1]]
        elif FRAME.match(line):
            in_traceback, in_library = True, bool(_LIBRARY.search(line))
            if not in_library and ", line " in line and position < len(lines) and _is_source(lines[position]):
                frames.append(lines[position].strip())
        elif found := _exception_line(line, header, piece, in_traceback=in_traceback):
            message, position = _message(found[2] or "", lines, position, piece)
            if not (found[2] or in_traceback or piece.kind == "output") or is_ignored:
                is_ignored = False
                continue
            if last and not is_chained:
                yield last
            last = Raised(found[1], message, index, 3 if in_traceback or is_chained else 2, tuple(frames[:50]))
            frames, header = [], ""
            in_traceback = is_chained = False
    if last and not (header and is_chained):
        yield last
    if header and re.fullmatch(_CLASS, header):
        yield Raised(header, "", index, 2, tuple(frames[:50]))


def _is_source(line: str) -> bool:
    return len(line.strip()) > 3 and not FRAME.match(line) and not _NAMED_LINE.fullmatch(line.strip())


def _exception_line(line: str, header: str, piece: Piece, *, in_traceback: bool) -> re.Match[str] | None:
    prefix = _PREFIX.match(line)
    text = line[prefix.end() if prefix else 0 :].rstrip("`*")
    if line.lstrip().startswith("E  ") and text.startswith("assert "):
        text = f"AssertionError: {text}"
    if found := _NAMED_LINE.fullmatch(text):
        return found
    if (
        in_traceback
        and (indentation(line) < 2 or line.lstrip().startswith("E  "))
        and (found := _ANY_LINE.fullmatch(text))
    ):
        is_plausible = found[1] == header or (not header and ("." in found[1] or found[2]))
        return found if is_plausible and not _NOT_A_CLASS.fullmatch(found[1]) else None
    return _PRINTED_BY_HANDLER.fullmatch(line) if piece.kind == "output" and piece.tag != "shell" else None


def _message(first: str, lines: Sequence[str], start: int, piece: Piece) -> tuple[str, int]:
    """The whole message, and the index of the line after it."""
    message = [first]
    from_pytest = lines[start - 1].lstrip().startswith("E  ")
    end = start
    while end < len(lines) and len(message) < _MAX_MESSAGE_LINES:
        line = lines[end]
        if from_pytest and not line.lstrip().startswith("E "):
            break
        if (
            LOG.match(line)
            or _CHAIN.search(line)
            or _END_OF_MESSAGE.match(line)
            or (TRACEBACK.search(line[:200].lstrip("^C")) and not line.startswith("    "))
        ):
            break
        if line and indentation(line) < indentation(lines[start - 1]) and not from_pytest:
            break
        before = next((each for each in reversed(message) if each), "")
        if line and not line[0].isspace():
            is_new = _NAMED_LINE.fullmatch(line) and not before.endswith(":")
            follows_colon = end == start and lines[start - 1].endswith(":")
            if is_new or not (before or follows_colon) or (piece.kind == "prose" and not before.endswith(":")):
                break
        message.append(line.lstrip()[1:].strip() if from_pytest else line)
        end += 1
    return "\n".join(message).strip(), end
