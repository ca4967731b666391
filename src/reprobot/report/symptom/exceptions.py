"""Finds the exceptions that a report shows: in tracebacks, on lines of their own, in comments and in sentences."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from reprobot.report.piece import Piece
from reprobot.report.syntax import indentation
from reprobot.report.text.lines import FRAME, LOG, TRACEBACK

_MODULE = r"(?:[A-Za-z_]\w{0,60}\.){0,10}"
_CLASS = (
    rf"{_MODULE}(?:_?[A-Z]\w{{0,60}}(?:Error|Exception)"
    r"|(?:Base)?ExceptionGroup|StopIteration|KeyboardInterrupt|SystemExit)"
)
_UNUSUAL_CLASS = r"(?:Exception|(?:[a-z_]\w{0,60}\.){2,10}(?!\w*Warning)[A-Z][a-z]\w{0,60})(?=: \S)"
"""A class that does not end in Error, known by its module path and message, as in `a.b.Invalid: text`."""
_EXCEPTION_LINE = re.compile(rf"({_CLASS}|{_UNUSUAL_CLASS})(?: \(see above for traceback\))?(?: ?:\s*(.*))?")
"""A line such as `ValueError: bad shape`. The groups are the class and the message."""
_PRINTED_BY_HANDLER = re.compile(rf"(?:<class ')?({_CLASS})(?:'>)?[ :-]+(\S.*)")
"""An exception that an `except` block printed, such as `<class 'ValueError'> bad shape`."""
_ANY_CLASS_LINE = re.compile(
    rf"({_MODULE}_?[A-Z][a-z]\w{{0,60}}|(?:\w{{1,60}}\.){{1,10}}(?:error|timeout|[A-Z]\w+))(?::\s*(.*))?"
)
"""The last line of a traceback, where any class name will do, such as `DoesNotExist: no row`."""
_NOT_A_CLASS = re.compile(
    r"Error|Note|Notes|Args|Returns|Raises|Example|Output|Warning|Hint|Input|Node|Parameters|None|True|False"
)
_PREFIX = re.compile(r"\s*+(?:E {2,}|> ?|\[rank\d+\]: ?|\| |\^C|Exception in thread \"[^\"]{1,80}\" |\*\*|`+)?\s*+")
"""What pytest, Markdown or a process launcher puts before an exception's line, such as `[rank0]: `."""
_IN_TEXT = re.compile(rf"(?<![\w./])({_CLASS})\b(?!\.\w|\()(?:[`*]{{0,2}}: *(\S[^`\n]*))?")
"""An exception named in a sentence or comment, as in `I get KeyError: 3`."""
_IPYTHON_HEADER = re.compile(r"\s*+([\w.]{1,200}?) *Traceback \(most")
_CHAIN = re.compile(r"During handling of the above|The above exception was the direct")
_END_OF_MESSAGE = re.compile(
    r"\s*+(?:>>>|In \[\d|\$ |[-=_]{5,}|\+-[-+]|Process finished"
    r"|\S+\.py:\d+: \w+$|(?:I|We|My|Is|How|Why|Any|But|Thanks)\b"
    r"|at \S.*:\d+\)?$|Segmentation fault|Aborted|Exception ignored|\(\w+\) \S*[$>]|NOTE: If your import)"
)
"""A line that is not part of an exception's message: a prompt, a rule, or the reporter's next sentence."""
_LIBRARY = re.compile(r"-packages|[/\\]lib[/\\]python|<frozen|\.pyx", re.IGNORECASE)
_ARROW = re.compile(r"\s*+(?:-{1,6}> ?\d+ +|> {3,})(\S.*)")
"""The failing line as IPython or pytest marks it, such as `----> 3 f(x)`."""
_NOT_RAISED = re.compile(
    r"(?:should|expect\w*|would|ought|instead of|rather than|n't|\bnot|\bno|never|without|\bexcept|catch\w*"
    r"|prefer\w*|used to (?:raise|throw)|(?:later|correctly|rightly|properly) (?:raises|throws))\b"
    r"(?:(?!\b(?:but|got|get|gets|however|raises|throws|with|due|because)\b)[^.,;:]){0,50}$",
    re.IGNORECASE,
)
"""The end of a text after which a named exception was not in fact raised, such as `it should raise`."""
_MAX_MESSAGE_LINES = 200


class QuotedException(Struct, frozen=True):
    name: str
    message: str
    index: int
    """The index of the piece that shows it, or -1 for the title."""
    certainty: int
    """3 in a traceback, 2 on a line of its own, 1 in a comment or with a message in a sentence, 0 if only named."""
    lines: tuple[str, ...] = ()
    """The source lines of the frames outside libraries, outermost first."""


def find_raised(title: str, pieces: Sequence[Piece]) -> list[QuotedException]:
    """Every exception, the likeliest to be the reported one first."""
    found = list(_in_text(title, -1))
    for index, piece in enumerate(pieces):
        if piece.role == "aside":
            continue
        if piece.kind == "python":
            found += (replace(each, certainty=1) for comment in piece.comments for each in _in_text(comment, index))
        elif piece.kind in ("output", "prose"):
            found += _in_piece(piece, index)
    return sorted(
        found,
        key=lambda each: (
            -each.certainty,
            each.name.rpartition(".")[2] not in title,
            not each.message and each.certainty < 2,
        ),
    )


def _in_piece(piece: Piece, index: int) -> list[QuotedException]:
    """The exceptions in output or prose: those in tracebacks or on their own lines or, failing that, in sentences."""
    if piece.role == "environment" and re.search(r"show_versions|NameError", piece.text):
        # This error came from the command that prints the versions, and is not the bug.
        return []
    shown = _printed_exceptions(piece, index)
    if piece.role == "expected":
        return [each for each in shown if each.certainty == 3] if _is_misplaced(piece) else []
    return shown or [each for line in piece.lines for each in _in_text(line, index)]


def _is_misplaced(piece: Piece) -> bool:
    """Whether a traceback under an "Expected" heading is what actually happened."""
    return not re.search(r"should|expect|like", piece.caption, re.IGNORECASE) or "-packages" in piece.text


def _in_text(line: str, index: int) -> Iterator[QuotedException]:
    """The exceptions that a sentence or comment says were raised."""
    if "Error" not in line and "Exception" not in line and "StopIteration" not in line:
        return
    for found in _IN_TEXT.finditer(line[:4000]):
        before = line[max(0, found.start() - 80) : found.start()]
        if not _NOT_RAISED.search(before) and not re.search(
            r"\b(?:raise|except|class|import) $", before[-8:] if line.startswith(" ") else ""
        ):
            message = (found[2] or "").strip()
            if before.endswith(('"', "'", "\u201c")):
                message = message.rpartition(before[-1].replace("\u201c", "\u201d"))[0] or message
            yield QuotedException(found[1], message, index, 1 if message else 0)


class _Traceback(Struct):
    """The state of the traceback that is being read, up to its exception's line."""

    has_begun: bool = False
    is_chained: bool = False
    is_ignored: bool = False
    in_library: bool = False
    header: str = ""
    """The class that IPython names at the top."""
    lines: list[str] = []

    def take(self, line: str, following: str) -> bool:
        """Records the line and returns True if it is a traceback's header, a frame, or a link in a chain."""
        if _CHAIN.search(line):
            self.is_chained = True
        elif line.startswith("Exception ignored"):
            self.is_ignored = True
        elif TRACEBACK.search(line):
            self.header = named[1] if (named := _IPYTHON_HEADER.match(line)) else ""
        elif arrow := _ARROW.fullmatch(line):
            self.lines += [] if self.in_library else [arrow[1]]
        elif FRAME.match(line):
            self.in_library = bool(_LIBRARY.search(line))
            if not self.in_library and ", line " in line and _is_source(following):
                self.lines.append(following.strip())
        else:
            return False
        self.has_begun = True
        return True


def _printed_exceptions(piece: Piece, index: int) -> list[QuotedException]:
    """The exceptions in tracebacks or on lines of their own. Of a chain, only the last is kept."""
    lines = piece.lines
    shown: list[QuotedException] = []
    traceback = _Traceback()
    position = 0
    while position < len(lines):
        line = lines[position]
        position += 1
        if not line or traceback.take(line, "".join(lines[position : position + 1])):
            continue
        found = _exception_line(line, traceback.header, piece, in_traceback=traceback.has_begun)
        if not found or not (found[2] or traceback.has_begun or piece.kind == "output"):
            continue
        message, position = _message(found[2] or "", lines, position, piece)
        if traceback.is_chained:
            del shown[-1:]
        if not (traceback.is_ignored and shown):
            shown.append(
                QuotedException(found[1], message, index, 2 + traceback.has_begun, tuple(traceback.lines[:50]))
            )
        traceback = _Traceback()
    if re.fullmatch(_CLASS, traceback.header):
        # The traceback was cut short, so only its header names the class.
        shown.append(QuotedException(traceback.header, "", index, 2, tuple(traceback.lines[:50])))
    return shown


def _is_source(line: str) -> bool:
    """Whether the line under a frame is that frame's source code."""
    return len(line.strip()) > 3 and not FRAME.match(line) and not _EXCEPTION_LINE.fullmatch(line.strip())


def _exception_line(line: str, header: str, piece: Piece, *, in_traceback: bool) -> re.Match[str] | None:
    """A match with the class and the message, if the line states an exception. `header` is IPython's class name."""
    prefix = _PREFIX.match(line)
    text = line[prefix.end() if prefix else 0 :].rstrip("`*")
    if line.lstrip().startswith("E  ") and text.startswith("assert "):
        text = f"AssertionError: {text}"
    if found := _EXCEPTION_LINE.fullmatch(text):
        return found
    if (
        in_traceback
        and (indentation(line) < 2 or line.lstrip().startswith("E  "))
        and (found := _ANY_CLASS_LINE.fullmatch(text))
    ):
        is_plausible = found[1] == header or (not header and ("." in found[1] or found[2]))
        return found if is_plausible and not _NOT_A_CLASS.fullmatch(found[1]) else None
    return _PRINTED_BY_HANDLER.fullmatch(line) if piece.kind == "output" and piece.tag != "shell" else None


def _message(first: str, lines: Sequence[str], start: int, piece: Piece) -> tuple[str, int]:
    """The whole message, and the index of the line after it."""
    opening = lines[start - 1]
    following = lines[start : start + _MAX_MESSAGE_LINES]
    if opening.lstrip().startswith("E  "):
        marked = takewhile(lambda line: line.lstrip()[:2] in ("E", "E "), following)
        rest = [line.lstrip()[1:].strip() for line in marked]
    else:
        rest = list(_rest_of_message(opening, following, is_prose=piece.kind == "prose"))
    return "\n".join([first, *rest]).strip(), start + len(rest)


def _rest_of_message(opening: str, lines: Sequence[str], *, is_prose: bool) -> Iterator[str]:
    """The leading `lines` that continue the message of the exception on the line `opening`."""
    before = opening
    is_empty = _EXCEPTION_LINE.fullmatch(opening.rstrip(":")) and ": " not in opening
    for line in lines:
        if LOG.match(line) or _CHAIN.search(line) or _END_OF_MESSAGE.match(line):
            return
        if line and indentation(line) < indentation(opening):
            return
        if not line.startswith("    ") and TRACEBACK.search(line[:200]):
            return
        is_announced = before.endswith(":") and not (is_empty and not lines[0])
        if (
            line
            and not line[0].isspace()
            and not is_announced
            and (is_prose or is_empty or _EXCEPTION_LINE.fullmatch(line))
        ):
            return
        before = line or before
        yield line
