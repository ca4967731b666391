"""Decides what the report says goes wrong, apart from wrong output."""

import re
from collections.abc import Sequence
from itertools import takewhile

from reprobot.report.captions import find_claim
from reprobot.report.model import Symptom, SymptomSource
from reprobot.report.piece import Piece, lines_of
from reprobot.report.symptom.exceptions import QuotedException
from reprobot.report.symptom.logs import find_warning, python_warning, warning_spoken_of
from reprobot.report.text.lines import LOG, TRACEBACK, log_level
from reprobot.report.vocabulary import Vocabulary

_EXITS = r"(?:exit|return)(?:s|ed)? (?:with )?(?:code|status):? (?:is )?"
_SIGNALS = {
    "SIGSEGV": r"seg(?:mentation)?[ -]?(?:fault|violation)|sigsegv|\bsegv\b|access violation|0xc0000005"
    rf"|{_EXITS}(?:139|-11)\b",
    "SIGFPE": rf"floating[ -]point exception|sigfpe|\bfpe\b|{_EXITS}136",
    "SIGILL": r"illegal (?:hardware )?instruction|sigill",
    "SIGBUS": r"\bbus error|sigbus",
    "SIGABRT": r"^\W*+abort(?:ed)?\b(?![:!])|aborted +\(core|: aborted$|sigabrt|abort trap|zsh: abort|check[ -]?fail"
    rf"|terminate called|double free|{_EXITS}134",
}
_SIGNAL = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _SIGNALS.items()), re.IGNORECASE)
_DIES = re.compile(
    r"core dump|fatal python error|(?:kernel|interpreter|process|python) (?:just )?(?:die[sd]|restart|abort)"
    r"|(?:kernel|interpreter) crash|restarting kernel|^kill(?:ed)?$|heap.buffer.overflow",
    re.IGNORECASE,
)
"""Words for a crash that name no signal, such as `kernel died`."""
_FATAL_LINE = re.compile(
    r"Check failed: |Assertion .* failed|^\s*what\(\): |^(?:free|malloc|munmap_chunk)\(\): |^double free|^LLVM ERROR"
)
"""A native library's last message before it aborts, such as `Check failed: n > 0`."""
_CRASHES = re.compile(r"\bcrash(?:es|ed|ing)?\b|\babort(?:s|ed)?\b", re.IGNORECASE)
_HANGS = re.compile(
    r"\bhang(?:s|ing)?\b(?! indent)|\bhung\b|dead-?lock|(?:infinite|endless) loop|\bfreezes\b(?! the)"
    r"|(?:gets?|is|'s) stuck(?! at| compared| in a local)"
    r"|(?:run|spin|loop|block|wait)(?:s|ing)? (?:forever|indefinitely|endlessly)"
    r"|never (?:finishes|ends|terminates|completes|comes back|returns(?! \w))|(?:n't|not) (?:terminate|finish)"
    r"|takes forever|(?:n't|not) (?:return|come back)(?=[.,;]|$)|until I (?:kill|interrupt|press|hit)"
    r"|(?:have|has|had) to (?:be )?(?:kill|interrupt|ctrl)|(?:sits|stays) (?:\w+ ){0,2}100 ?%",
    re.IGNORECASE,
)
_SAYS_IT_RAISES = re.compile(
    r"\b(?:raises?|raised|throws?|thrown|gives?|gets?|got|getting|causes?|results in|fails with|produces?) "
    r"(?:(?!no )\w+ ){0,2}(?:error|exception)|\berrors? out\b|(?:error|exception) (?:is|was) (?:raised|thrown)",
    re.IGNORECASE,
)
"""Words for an exception that name no class, such as `throws an error`."""
_UNNAMED_ERROR = re.compile(r"[\s>]*+(?:(?:[A-Z]\w+ ){0,2}Error|ERROR|error)(?: message)?: ?(\S.{8,})")
"""An error line with no exception class, such as `ERROR: could not open the file`."""
_QUOTED_ERROR = re.compile(
    r"\b(?:error|exception|message|fails with|dies with|complains)(?: saying| that| is| says)?:? "
    r"(?:[\"\u201c]([^\"\u201d]{15,300})[\"\u201d]|`(?=\S+ \S+ \S)([^`]{15,300})`)",
    re.IGNORECASE,
)
"""A message quoted in a sentence, as in `fails with "index is out of bounds"`."""


def exception_symptom(raised: QuotedException, code: str) -> Symptom:
    """The symptom for an exception, with its failing line if that is in `code`. KeyboardInterrupt means a hang."""
    source: SymptomSource = "traceback" if raised.certainty >= 2 else "literal" if raised.certainty else "phrase"
    if raised.name == "KeyboardInterrupt":
        return Symptom("hang", source=source)
    line = next((line for line in reversed(raised.lines) if line in code), "")
    return Symptom("exception", raised.name, raised.message, line=line, source=source)


def find_failures(
    title: str, pieces: Sequence[Piece], raised: Sequence[QuotedException], vocabulary: Vocabulary
) -> tuple[Symptom, ...]:
    """The exceptions, crashes, hangs and warnings that the report shows or plainly names. What is shown comes first."""
    told = [piece for piece in pieces if piece.role not in ("expected", "aside", "environment")]
    output = lines_of(piece for piece in pieces if piece.kind == "output" and piece.role not in ("expected", "aside"))
    prose = lines_of(piece for piece in told if piece.kind == "prose")
    comments = [comment for piece in told for comment in piece.comments]
    code = "\n".join(piece.text for piece in pieces if piece.kind == "python")
    certainty = raised[0].certainty if raised else -1
    exception = exception_symptom(raised[0], code) if raised else None
    crash_lines = [*filter(_may_report_crash, output), *(line for line in prose if log_level(line) == "F")]
    shown_crash = _crash(crash_lines, output + prose, "traceback")
    named_crash = _crash([title, *prose, *comments], output + prose, "phrase")
    is_about_a_crash = bool(_crash([title], (), "phrase"))
    hang = Symptom("hang", source="phrase")
    warning = find_warning(title, output, prose + comments if "warn" in title.lower() else prose, vocabulary)
    unnamed = _unnamed_error(output, length=8) or _unnamed_error(prose, length=1)
    # Each row is a symptom and the condition for it to take that rank. A symptom keeps the first rank that it gets.
    ranked = [
        (shown_crash, certainty < 3 or is_about_a_crash),
        (exception, certainty >= 2),
        (shown_crash, True),
        (named_crash, is_about_a_crash or not exception),
        (hang, find_claim(_HANGS, [title])),
        (exception, certainty > 0 or not warning),
        (hang, find_claim(_HANGS, prose + comments)),
        (unnamed, re.search(r"error|exception|overflow", title, re.IGNORECASE)),
        *((each, True) for each in (warning, exception, named_crash, unnamed)),
    ]
    found = [symptom for symptom, applies in ranked if symptom and applies]
    return tuple(dict.fromkeys(found or filter(None, [_named_in_title(title, output, vocabulary)])))


def find_vague_failure(title: str, pieces: Sequence[Piece]) -> Symptom | None:
    """A failure that only sentences tell of: a warning, else a quoted error message, else a claim that it raises."""
    prose = lines_of(piece for piece in pieces if piece.kind == "prose" and piece.role in ("actual", "other"))
    if warning := warning_spoken_of(prose):
        return warning
    if quoted := find_claim(_QUOTED_ERROR, prose):
        return Symptom("exception", message=quoted[1] or quoted[2], source="literal")
    return Symptom("exception", source="phrase") if find_claim(_SAYS_IT_RAISES, [title, *prose]) else None


def _named_in_title(title: str, output: Sequence[str], vocabulary: Vocabulary) -> Symptom | None:
    """The failure that only the title tells of: a quoted error message, or the word "crash"."""
    if quoted := re.search(r'"([^"]{15,300})" (?:error|exception)', title):
        return Symptom("exception", message=quoted[1], source="literal")
    if not find_claim(_CRASHES, [title]):
        return None
    # Reporters also call an exception or a warning a crash, so one that they show comes first.
    if any(map(TRACEBACK.search, output)):
        return Symptom("exception", source="phrase")
    return python_warning(output, vocabulary) or Symptom("crash", source="phrase")


def _may_report_crash(line: str) -> bool:
    """Whether a line of output may tell of a crash: a fatal log line, or a short line that is no log or exception."""
    level = log_level(line)
    return level == "F" or (level is None and len(line) < 200 and not re.search(r"Error\b", line))


def _crash(lines: Sequence[str], everything: Sequence[str], source: SymptomSource) -> Symptom | None:
    """A crash, if `lines` name a signal or say that the process died. Its message is a fatal line of `everything`."""
    named = find_claim(_SIGNAL, lines)
    is_fatal = any(log_level(line) == "F" for line in lines)
    if not (named or is_fatal or find_claim(_DIES, lines)):
        return None
    signal = named.lastgroup if named else "SIGABRT" if is_fatal else None
    return Symptom("crash", message=next(filter(_is_fatal_line, everything), "").strip(), signal=signal, source=source)


def _is_fatal_line(line: str) -> bool:
    level = log_level(line)
    return level == "F" or (level is None and bool(_FATAL_LINE.search(line[:500])))


def _unnamed_error(lines: Sequence[str], length: int) -> Symptom | None:
    """An exception with no class, from a line such as "Error: ...". Its message has at most `length` lines."""
    for index, line in enumerate(lines):
        if found := _UNNAMED_ERROR.match(line):
            rest = takewhile(lambda each: not LOG.match(each), lines[index + 1 : index + length])
            return Symptom("exception", message="\n".join([found[1], *rest]).strip("` \n"), source="block")
    return None
