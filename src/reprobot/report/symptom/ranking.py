"""Offers every symptom that the text supports for one program, strongest first. A run decides among them."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from reprobot.report.captions import find_claim
from reprobot.report.context import Context
from reprobot.report.model import Symptom
from reprobot.report.piece import Piece, lines_of, text_at
from reprobot.report.symptom.comments import line_said_not_to_work
from reprobot.report.symptom.costs import costs_complained_of
from reprobot.report.symptom.exceptions import QuotedException
from reprobot.report.symptom.failures import exception_symptom, find_vague_failure
from reprobot.report.symptom.wrong_output import find_outputs

_MAX_SYMPTOMS = 16
FAILED_ASSERT = Symptom("exception", "AssertionError", source="assertion")
"""The symptom of a script that checks its own result."""

_CLASS = r"\b(?:\w+\.){0,5}([A-Z]\w{0,60}(?:Error|Exception))\b"
_EXPECTED_CLASS = re.compile(
    rf"\b(?:(?:should|must|ought to|supposed to|used to|expect\w*(?: \w+){{0,3}} to) "
    r"(?:\w+ )?(?:raise|throw|fail with|get)"
    rf"|expect(?:ed|ing)?:?) (?:an? |the )?`?{_CLASS}"
    rf"|{_CLASS}`? (?:should|must) be (?:raised|thrown)",
    re.IGNORECASE,
)
"""Words such as `should raise ValueError`."""
_CLASS_NOT_RAISED = re.compile(
    rf"(?:n't|not|no longer|never) (?:raise|throw)s? (?:an? |the )?`?{_CLASS}"
    rf"|{_CLASS}`? is (?:not|never|no longer) (?:raised|thrown)",
    re.IGNORECASE,
)
"""Words such as `no longer raises ValueError`."""
_NOT_EXPECTED = re.compile(
    r"(?:should|must|ought|expect\w*|would)(?:n't| not| never| no)|(?:n't|not) expect", re.IGNORECASE
)
"""Words which say that an exception is unwanted, such as `should not`."""
_EXPECTS_ANY_ERROR = re.compile(
    r"\b(?:should|must|expect\w*(?: \w+){0,3} to) (?:raise|throw|be (?:rejected|refused))"
    r"|\bexpected an? (?:error|exception)",
    re.IGNORECASE,
)
"""Words that expect an exception and name no class, such as `should be rejected`."""
_NEGATION = re.compile(r"\b(?:no|not|never|without|instead|rather)\b|n't", re.IGNORECASE)
_EXIT_CODE = re.compile(
    r"\bexit(?:s|ed)?(?: with)?(?: (?:an? |exit )?(?:code|status))?(?::? |=)(?:is |of )?`?([1-9]\d?)\b", re.I
)
"""Words such as `exits with code 2`."""
_FAILURE_WORDS = re.compile(
    r"\berrors?\b|\bfail|exception|\bbroken?\b|\bbreaks\b|(?:n't|not|longer) work", re.IGNORECASE
)
_ERROR_TEXT = re.compile(r"^(?:Could not|Cannot|Failed to|Unable to) \w+ \w")
"""Output that is an error's message, such as `Could not convert x`."""
_ASSERTION = re.compile(
    r"^[ \t]*+(?:assert\b|[\w.]*\b(?:testing|tm)\.assert_\w+\(|assert_\w+\(|self\.assert|with [\w.]*raises\()"
    r"(?!.*#.*(?:pass|ok\b|work|fine))",
    re.MULTILINE | re.IGNORECASE,
)
"""A line such as `assert a == b`, unless its comment says that it passes."""


def symptoms_of(
    indexes: Sequence[int], pieces: Sequence[Piece], raised: Sequence[QuotedException], context: Context
) -> tuple[Symptom, ...]:
    """The symptoms of the program made of the pieces at `indexes` or, with no indexes, of the report's text."""
    if context.symptom and context.symptom.source == "traceback":
        # Output that is shown beside a traceback is what came before it, and is right.
        found = list(_shown_failures(indexes, pieces, raised, context))
    else:
        found = list(_symptoms_without_traceback(indexes, pieces, context))
    return tuple(dict.fromkeys(found))[:_MAX_SYMPTOMS]


def _shown_failures(
    indexes: Sequence[int], pieces: Sequence[Piece], raised: Sequence[QuotedException], context: Context
) -> Iterator[Symptom]:
    """The symptoms of a report that shows a traceback or a crash. The exception right after the program comes first."""
    first, code = context.failures[0], text_at(pieces, indexes)
    shown = [each for each in raised if each.certainty >= 2]
    if indexes and first.kind == "exception" and first.exception:
        results = _results_of(indexes[-1], pieces)
        yield exception_symptom(next((each for each in shown if each.index in results), raised[0]), code)
    yield from (each for each in context.failures if each.source == "traceback" and not (indexes and each.exception))
    yield from (exception_symptom(each, code) for each in shown[:4] if each.message)


def _results_of(index: int, pieces: Sequence[Piece]) -> range:
    """The indexes of up to three pieces after the one at `index`, stopping at the next code."""
    following = range(index + 1, min(index + 4, len(pieces)))
    return range(index + 1, next((each for each in following if pieces[each].kind == "python"), following.stop))


def _symptoms_without_traceback(indexes: Sequence[int], pieces: Sequence[Piece], context: Context) -> Iterator[Symptom]:
    """The symptoms of a report that shows no traceback, strongest first."""
    code = text_at(pieces, indexes)
    prose = [context.title, *lines_of(piece for piece in pieces if piece.kind == "prose" and piece.role != "aside")]
    expected_class = _expected_class(pieces, context) or context.contrast
    told = [
        each for each in context.failures if not (expected_class and (each.exception or "").endswith(expected_class))
    ]
    # "It does not raise" may be said of the bug, or of a release without it.
    expected_class = expected_class or _class_in(_CLASS_NOT_RAISED, prose)
    is_script = all(pieces[index].kind == "python" for index in indexes)
    outputs = [
        _adjusted_output(each, expected_class, is_script=is_script, is_alone=not told)
        for each in find_outputs(pieces, indexes, context)
    ]
    has_values = any(each.actual or each.expected for each in outputs if each.source != "phrase")

    yield from (each for each in told if each.source != "phrase")
    # In a report on time or memory, the output is mostly a measurement, and not the bug itself.
    yield from costs_complained_of([context.title])
    yield from (each for each in outputs if each.is_marked and (each.actual or each.message))
    yield from (each for each in outputs[:1] if each.actual and each.expected and each.source != "phrase")
    yield from [FAILED_ASSERT] if _ASSERTION.search(code) else []
    yield from told
    if expected_class or any(map(_EXPECTS_ANY_ERROR.search, prose)):
        is_sure = bool(expected_class) and not (has_values or told)
        yield Symptom("missing-exception", expected=expected_class or "Exception", source="literal", is_marked=is_sure)
    shown = lines_of(piece for piece in pieces if piece.kind == "output" and piece.role not in ("aside", "expected"))
    if exit_code := find_claim(_EXIT_CODE, [*prose, *shown]):
        yield Symptom("exit-code", exit_code=int(exit_code[1]), source="literal")
    yield from outputs
    yield from costs_complained_of(prose) if context.versions.working else ()
    yield from filter(None, [find_vague_failure(context.title, pieces)])
    is_said_to_fail = find_claim(_FAILURE_WORDS, [*prose, *(each for piece in pieces for each in piece.comments)])
    if is_said_to_fail and not (has_values or told):
        yield Symptom("exception", line="" if expected_class else line_said_not_to_work(code), source="phrase")
    elif context.versions.working and not any(each.is_marked and each.actual for each in outputs):
        yield Symptom("exception", source="phrase", is_marked=False)


def _adjusted_output(output: Symptom, expected_class: str, *, is_script: bool, is_alone: bool) -> Symptom:
    """An output symptom, adjusted to the rest of the report.

    An error's message becomes an exception. Beside another failure (not `is_alone`), output with no expected value is
    unmarked.
    """
    if is_script and _ERROR_TEXT.search(output.actual.partition("\n")[0]):
        return Symptom("exception", message=output.actual, source=output.source)
    if not output.actual:
        return output
    if not (is_alone or output.expected):
        # In a report of a hang or a warning, the output may be only what came before.
        return replace(output, is_marked=False, stands_alone=False)
    return replace(output, expected=output.expected or expected_class)


def _class_in(pattern: re.Pattern[str], lines: Sequence[str]) -> str:
    """The first exception class that the pattern finds, unless words such as "should not" come before it."""
    matches = ((line, pattern.search(line[:2000])) for line in lines)
    claims = (found for line, found in matches if found and not _NOT_EXPECTED.search(line[: found.end()]))
    return next((found[found.lastindex or 0] for found in claims), "")


def _expected_class(pieces: Sequence[Piece], context: Context) -> str:
    """The class of the exception that the report says should be raised, or ""."""
    lines = [context.title, *lines_of(piece for piece in pieces if piece.kind in ("prose", "python"))]
    if expected_class := _class_in(_EXPECTED_CLASS, lines):
        return expected_class
    for line in lines_of(piece for piece in pieces if piece.role == "expected" and piece.kind != "python")[:30]:
        claim = re.split(r":|\b(?:because|since)\b|, as\b", line[:300])[0]
        if (named := re.search(_CLASS, line[:300])) and not _NEGATION.search(claim):
            return named[1]
    return ""
