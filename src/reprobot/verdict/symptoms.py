"""One matcher per kind of symptom. Each says what it matched, or None if the run does not show the symptom."""

import re
from collections.abc import Callable
from functools import partial

from reprobot.report.model import Symptom
from reprobot.sandbox.model import Raised, Run
from reprobot.verdict import outputs
from reprobot.verdict.criteria import Criteria, fatal_line, last_step, printed, stdout
from reprobot.verdict.messages import core, find_line, is_distinctive, likeness, words
from reprobot.verdict.missing_resources import lacks_feature

_HEAP_DAMAGE = re.compile(r"double free|\(\): (?:invalid|corrupted|unaligned)|corrupted")
_WARNING_LINE = re.compile(r"\wWarning: |^WARNING\b")


def matched(run: Run, criteria: Criteria) -> str | None:
    if criteria.expect:
        return _expected_text(run, criteria, criteria.expect)
    if criteria.symptom is None:
        return _own_assertion(run, criteria)
    return _MATCHERS[criteria.symptom.kind](run, criteria, criteria.symptom)


def bare(exception: str) -> str:
    return exception.rpartition(".")[2]


def _expected_text(run: Run, criteria: Criteria, text: str) -> str | None:
    shown = f"{printed(run, criteria.source)}\n{last_step(run).signal or ''}"
    return "the text given as expected" if " ".join(text.split()) in " ".join(shown.split()) else None


def _exception(run: Run, criteria: Criteria, symptom: Symptom) -> str | None:
    step, signature = last_step(run), criteria.signature
    if step.raised and signature and signature.exception:
        known = Symptom("exception", signature.exception, signature.message, line=signature.line)
        return _same_exception(step.raised, step.line, known, is_whole=True)
    if step.raised and not (symptom.exception or symptom.message):
        return _own_assertion(run, criteria)
    # A traceback from the reporter's real program names a line that the snippet does not have.
    line = symptom.line if _squeezed(symptom.line) in _squeezed(criteria.source) else ""
    known = Symptom("exception", symptom.exception, symptom.message, line=line)
    if criteria.strict and (not (known.message or known.line) or lacks_feature(step, criteria.source)):
        return None
    found = step.raised and _same_exception(step.raised, step.line, known, is_whole=False)
    return found or _printed_exception(run, criteria, symptom)


def _same_exception(raised: Raised, line: str, known: Symptom, *, is_whole: bool) -> str | None:
    """`is_whole`: `known` was seen here, so its lack of a message is a fact, not something left out."""
    same_class = known.exception is None or bare(known.exception) in (bare(raised.exception), *raised.bases)
    other_line = bool(line and known.line) and not _same_line(line, known.line)
    where = " and the failing line" if line and known.line and not other_line else ""
    if not known.message and not is_whole:
        is_exact = bare(known.exception or "") == bare(raised.exception)
        return f"the exception's class{where}; the report gives no message" if is_exact and not other_line else None
    like = likeness(known.message, raised.message)
    is_vague = len(words(known.message)) < 3 or bare(raised.exception) == "AssertionError"
    if like == "different" or (is_vague and (other_line or not same_class)):
        return None
    if other_line and (like == "reworded" or (is_whole and not is_distinctive(known.message))):
        return None
    message = "message" if like == "same" else "the distinctive part of its message"
    if same_class and known.exception:
        return f"the exception's class{',' if where else ' and'} {message}{where}"
    return f"the exception's message{where}" if like == "same" else f"{message.replace('its', 'the')}{where}"


def _printed_exception(run: Run, criteria: Criteria, symptom: Symptom) -> str | None:
    """An exception that the snippet or a test runner catches and prints."""
    step = last_step(run)
    in_shell = any(each.pytest or each.kind == "shell" for each in criteria.program.steps)
    if not (criteria.catches or (in_shell and step.exit_code and not step.raised)):
        return None
    # A release that only warns of what a later one raises does not have the bug.
    text = stdout(run) if step.raised else printed(run, criteria.source)
    lines = "\n".join(line for line in text.splitlines() if not _WARNING_LINE.search(line))
    if symptom.message:
        return "the exception's message, caught and printed" if find_line(symptom.message, lines) else None
    named = symptom.exception and re.search(rf"\b{re.escape(bare(symptom.exception))}\b", lines)
    return "the exception's class, caught and printed" if named else None


def _crash(run: Run, criteria: Criteria, symptom: Symptom) -> str | None:
    step, signature = last_step(run), criteria.signature
    if not step.signal or (criteria.strict and _is_import(step.line)):
        return None
    if signature and signature.line and step.line and not _same_line(signature.line, step.line):
        return None
    signal, message = (signature.signal, signature.message) if signature else (symptom.signal, symptom.message)
    known, seen = fatal_line(message) or (message if signature else ""), fatal_line(step.stderr)
    if _is_memory_fault(signal, known) and _is_memory_fault(step.signal, seen):
        return f"a crash from bad memory access ({step.signal})"
    if known and seen:
        is_same = likeness(known, seen) != "different"
        return f"the crash ({step.signal}) and its fatal message" if is_same else None
    return f"the crash ({step.signal})" if signal in (None, step.signal) and not known else None


def _is_memory_fault(signal: str | None, message: str) -> bool:
    """Damaged memory ends a process in whichever way it is noticed first."""
    return signal in ("SIGSEGV", "SIGBUS") or bool(_HEAP_DAMAGE.search(message))


def _wrong_output(run: Run, criteria: Criteria, symptom: Symptom) -> str | None:
    actual, signature = criteria.comparable(symptom.actual), criteria.signature
    values = [actual]
    if signature and symptom.expected and outputs.occurrences(actual, symptom.expected, signature.output):
        # Lines that are right anyway may change from release to release while the wrong ones stay.
        values.append("\n".join(line for line in actual.splitlines() if line not in symptom.expected.splitlines()))
    output = criteria.output(run)
    if not signature and _is_ambiguous(symptom, output):
        values = []
    for value in filter(str.strip, values):
        # A variant that works may print the same value, so it must be there as often as in the confirming run.
        shown = partial(outputs.occurrences, value, symptom.expected)
        if shown(output) >= max(1, shown(signature.output) if signature else 1):
            return "the wrong output"
        if symptom.expected and outputs.occurrences(symptom.expected, actual, output):
            break
    return _own_assertion(run, criteria)


def _is_ambiguous(symptom: Symptom, output: str) -> bool:
    """A lone False or 0 behind some label may be the answer to another question, when the right value shows too."""
    lines = output.strip().splitlines()
    if len(outputs.tokens(symptom.actual)) > 2 or not outputs.occurrences(symptom.expected, symptom.actual, output):
        return False
    is_whole_line = symptom.actual.strip() in map(str.strip, lines)
    return not (is_whole_line or outputs.occurrences(symptom.actual, symptom.expected, lines[-1]))


def _own_assertion(run: Run, criteria: Criteria) -> str | None:
    step, signature = last_step(run), criteria.signature
    if not step.raised or "AssertionError" not in (bare(step.raised.exception), *step.raised.bases):
        return None
    if criteria.strict or "assert" not in step.line.lower() or re.search(r"version|platform", step.line):
        return None
    if signature and not (signature.exception and _same_line(signature.line, step.line)):
        return None
    return "the snippet's own assertion"


def _warning(run: Run, criteria: Criteria, symptom: Symptom) -> str | None:
    raised = last_step(run).raised
    if raised and "Warning" not in raised.bases and find_line(symptom.message, raised.message):
        return None
    text = printed(run, criteria.source)
    if core(symptom.message):
        return "the warning or log line" if find_line(symptom.message, text) else None
    named = symptom.exception and f"{bare(symptom.exception)}: " in text
    return "the warning's category; the report gives no message" if named else None


def _hang(run: Run, criteria: Criteria, symptom: Symptom) -> str | None:
    if run.limit != "time":
        return None
    line, known = last_step(run).line, criteria.signature.line if criteria.signature else symptom.line
    only_imports = all(_is_import(each) or not _squeezed(each) for each in criteria.source.splitlines())
    if _is_import(line) and not (only_imports or (known and _same_line(line, known))):
        return None
    return "no end within the time limit"


def _is_import(line: str) -> bool:
    return line.startswith(("import ", "from "))


def _same_line(first: str, second: str) -> bool:
    """A repair may have wrapped the line, and a comment may have been cut off."""
    left, right = _squeezed(first), _squeezed(second)
    return left in right or right in left


def _squeezed(code: str) -> str:
    return re.sub(r"""#.*|[\s'"]""", "", code)


_MATCHERS: dict[str, Callable[[Run, Criteria, Symptom], str | None]] = {
    "exception": _exception,
    "crash": _crash,
    "wrong-output": _wrong_output,
    "warning": _warning,
    "hang": _hang,
}
