"""Decides what the report says goes wrong, apart from wrong output."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from reprobot.report.exceptions import Raised
from reprobot.report.lines import LOG, PYTHON_WARNING, log_level
from reprobot.report.model import Symptom
from reprobot.report.piece import Piece
from reprobot.report.vocabulary import Vocabulary

_SIGNALS = {
    "SIGSEGV": r"seg(?:mentation)?[ -]?(?:fault|violation)|sigsegv|\bsegv\b|access violation|exit code (?:139|-11)\b|0xc0000005",
    "SIGFPE": r"floating[ -]point exception|sigfpe|\bfpe\b|exit code 136",
    "SIGILL": r"illegal (?:hardware )?instruction|sigill",
    "SIGBUS": r"\bbus error|sigbus",
    "SIGABRT": r"^\W*abort(?:ed)?\b(?!:)|aborted \(core|\baborts\b|: aborted$|sigabrt|abort trap|check[ -]?fail|terminate called"
    r"|double free|exit code 134",
}
_SIGNAL = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _SIGNALS.items()), re.IGNORECASE)
_DIES = re.compile(
    r"core dump|fatal python error|kernel (?:die|restart|crash)|restarting kernel|^kill(?:ed)?$|heap.buffer.overflow",
    re.IGNORECASE,
)
_FATAL_LINE = re.compile(
    r"Check failed: |Assertion .* failed|^\s*what\(\): |^(?:free|malloc|munmap_chunk)\(\): |^double free|^LLVM ERROR"
)
_CRASHES = re.compile(r"\bcrash(?:es|ed|ing)?\b|\babort(?:s|ed)?\b", re.IGNORECASE)
_HANGS = re.compile(
    r"\bhang(?:s|ing)?\b|\bhung\b|dead-?lock|(?:infinite|endless) loop|\bfreezes\b|(?:gets?|is|'s) stuck|(?:runs?|spins?|loops?|blocks?) "
    r"(?:forever|indefinitely)|never (?:returns|finishes|ends|terminates|completes|comes back)|(?:n't|not) terminate",
    re.IGNORECASE,
)
_ERRS = re.compile(
    r"\b(?:raises?|raised|throws?|thrown|gives?|gets?|got|getting|causes?|results in|fails with|produces?) (?:\w+ ){0,2}(?:error|exception)"
    r"|\berrors? out\b|(?:error|exception) (?:is|was) (?:raised|thrown)",
    re.IGNORECASE,
)
_DENIED = re.compile(
    r"(?:\bno|\bnot|n't|without|never|should|instead of|than|expect\w*|would|avoid\w*|prevent\w*)\b[^.,;]{0,30}$",
    re.IGNORECASE,
)
_UNNAMED_ERROR = re.compile(r"\s*+(?:Error|ERROR|error)(?: message)?: ?(\S.{8,})")
_ABOUT_LOGS = re.compile(r"warn|\blog(?:s|ged|ging)? (?:line|message|spam)|spam|deprecat|\bmessages?\b", re.IGNORECASE)
_WORD = re.compile(r"[a-z]{3,}")


def exception_symptom(raised: Raised, code: str) -> Symptom:
    if raised.name == "KeyboardInterrupt":
        return Symptom("hang")
    line = next((line for line in reversed(raised.lines) if line in code), "")
    return Symptom("exception", raised.name, raised.message, line=line)


def find_failure(
    title: str, pieces: Sequence[Piece], raised: Sequence[Raised], vocabulary: Vocabulary
) -> Symptom | None:
    """The exception, crash, hang or warning that the report shows or plainly names."""
    told = [piece for piece in pieces if piece.role not in ("expected", "fix", "environment") or piece.kind == "output"]
    output = [line for piece in told if piece.kind == "output" for line in piece.text.split("\n")]
    prose = [line for piece in told if piece.kind == "prose" for line in piece.text.split("\n")]
    comments = [line.partition("#")[2] for piece in told if piece.kind == "python" for line in piece.text.split("\n")]
    first = raised[0] if raised else None
    shown_crash = _crash(
        [line for line in output if _is_last_words(line)] + [line for line in prose if log_level(line) == "F"],
        output + prose,
    )
    if shown_crash and (not first or first.certainty < 3 or _crash([title], [])):
        return shown_crash
    if first and first.certainty >= 2:
        return exception_symptom(first, "")
    if crash := _crash([title, *prose, *comments], output + prose):
        if not first or _crash([title], []):
            return crash
    if _says(_HANGS, [title]):
        return Symptom("hang")
    warning = _warning(title, output, prose, vocabulary)
    if first and not (warning and first.certainty == 0):
        return exception_symptom(first, "")
    if _says(_HANGS, prose + comments):
        return Symptom("hang")
    return warning or _unnamed_error(output) or _unnamed_error(prose, length=1) or _named_in_title(title)


def _named_in_title(title: str) -> Symptom | None:
    if _says(_CRASHES, [title]):
        return Symptom("crash")
    return Symptom("exception") if _says(_ERRS, [title]) else None


def find_vague_failure(pieces: Sequence[Piece]) -> Symptom | None:
    """A failure that the report speaks of without showing it."""
    prose = [
        line
        for piece in pieces
        if piece.kind == "prose" and piece.role in ("actual", "other")
        for line in piece.text.split("\n")
    ]
    return Symptom("exception") if _says(_ERRS, prose) else None


def _says(pattern: re.Pattern[str], lines: Sequence[str]) -> re.Match[str] | None:
    """The first match that is not denied or only wished for."""
    for line in lines:
        for found in pattern.finditer(line[:2000]):
            if not _DENIED.search(
                line[max(0, found.start() - 40) : found.end() if pattern is _ERRS else found.start()]
            ):
                return found
    return None


def _is_last_words(line: str) -> bool:
    level = log_level(line)
    return level == "F" or (level is None and len(line) < 200 and not re.search(r"Error\b", line))


def _crash(lines: Sequence[str], everything: Sequence[str]) -> Symptom | None:
    named = _says(_SIGNAL, lines)
    is_fatal = any(log_level(line) == "F" for line in lines)
    if not (named or is_fatal or _says(_DIES, lines)):
        return None
    fatal = next(
        (
            line
            for line in everything
            if log_level(line) == "F" or (_FATAL_LINE.search(line[:500]) and not log_level(line))
        ),
        "",
    )
    signal = named.lastgroup if named else "SIGABRT" if is_fatal else None
    return Symptom("crash", message=fatal.strip(), signal=signal)


def is_noise(line: str, vocabulary: Vocabulary) -> bool:
    return any(noise in line for noise in vocabulary.reading.noise)


def _warning(title: str, output: Sequence[str], prose: Sequence[str], vocabulary: Vocabulary) -> Symptom | None:
    """The warning or log line that the report is about. One that merely turns up in its log is not."""
    words = [line for line in prose if not LOG.match(line) and not PYTHON_WARNING.match(line)]
    headline = title or next(iter(words), "")
    headline_words = set(_WORD.findall(headline[:400].lower()))
    is_about_logs = bool(_says(_ABOUT_LOGS, [headline]) or _says(re.compile(r"warning", re.IGNORECASE), words))
    best: tuple[float, Symptom] | None = None
    for line, symptom in _warnings([*output, *prose]):
        shared = len(headline_words & set(_WORD.findall(line[:1000].lower())))
        is_quoted = shared >= 4 and shared >= 0.6 * len(headline_words)
        if is_quoted or (is_about_logs and not is_noise(line, vocabulary) and log_level(line) != "I"):
            if best is None or shared > best[0]:
                best = shared, symptom
    if best:
        return best[1]
    named = _says(re.compile(r"\b([A-Z]\w+Warning)\b(?:: ([^`'\"]+))?"), [title, *words])
    return (
        Symptom("warning", named[1], (named[2] or "").strip())
        if named and is_about_logs and "arning" in headline
        else None
    )


def _warnings(lines: Sequence[str]) -> Iterator[tuple[str, Symptom]]:
    for line in lines:
        if "Warning: " in line and (found := PYTHON_WARNING.match(line)):
            yield line, Symptom("warning", found["category"], found["message"].rstrip("`"))
        elif log_level(line) in ("I", "W", "E"):
            yield line, Symptom("warning", message=line.strip())


def _unnamed_error(lines: Sequence[str], length: int = 8) -> Symptom | None:
    for index, line in enumerate(lines):
        if found := _UNNAMED_ERROR.match(line):
            rest = takewhile(lambda each: not LOG.match(each), lines[index + 1 : index + length])
            return Symptom("exception", message="\n".join([found[1], *rest]).strip("` \n"))
    return None
