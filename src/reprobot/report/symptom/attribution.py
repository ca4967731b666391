"""Decides which symptom belongs to which program."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from reprobot.report.context import Context
from reprobot.report.model import Symptom
from reprobot.report.piece import Piece, text_of
from reprobot.report.symptom.exceptions import QuotedException
from reprobot.report.symptom.failures import exception_symptom, find_vague_failure
from reprobot.report.symptom.wrong_output import find_wrong_output

_ERROR_TEXT = re.compile(r"^(?:Could not|Cannot|Failed to|Unable to) \w+ \w")
_WISHED_ERROR = re.compile(
    r"\b(?:should (?:raise|throw)|expect(?:ed)?(?: it to (?:raise|throw))?) (?:an? )?`?(\w{1,60}Error)\b"
)
_OWN_ASSERT = re.compile(
    r"^[ \t]*+(?:assert\b|[\w.]*\b(?:testing|tm)\.assert_\w+\(|assert_\w+\(|self\.assert)"
    r"(?!.*#.*(?:pass|ok\b|work|fine))",
    re.MULTILINE | re.IGNORECASE,
)


def symptom_of(
    indexes: Sequence[int], pieces: Sequence[Piece], raised: Sequence[QuotedException], context: Context
) -> Symptom | None:
    """The symptom of the program made of those pieces or, with none, of the report."""
    failure = context.symptom
    code = text_of(pieces, indexes)
    if failure is None:
        return _milder_symptom(indexes, pieces, code, context)
    if not indexes or failure.kind != "exception" or not failure.exception:
        return failure
    results = _results_of(indexes[-1], pieces)
    own = next((each for each in raised if each.certainty >= 2 and each.index in results), raised[0])
    return exception_symptom(own, code)


def _results_of(index: int, pieces: Sequence[Piece]) -> range:
    """The few pieces after a program, up to the next code."""
    following = range(index + 1, min(index + 4, len(pieces)))
    return range(index + 1, next((each for each in following if pieces[each].kind == "python"), following.stop))


def _milder_symptom(indexes: Sequence[int], pieces: Sequence[Piece], code: str, context: Context) -> Symptom | None:
    """For a report that shows no failure: wrong output, the reporter's own assertion, or an error only spoken of."""
    wrong = find_wrong_output(pieces, indexes, context)
    is_script = all(pieces[index].kind == "python" for index in indexes)
    if wrong and is_script and _ERROR_TEXT.search(wrong.actual.partition("\n")[0]):
        return Symptom("exception", message=wrong.actual)
    if wrong and wrong.actual:
        # The judge takes an exception's class for the right result.
        return replace(wrong, expected=wrong.expected or _wished_error(pieces) or context.contrast)
    if _OWN_ASSERT.search(code):
        return Symptom("exception", "AssertionError")
    return wrong or find_vague_failure(context.title, pieces)


def _wished_error(pieces: Sequence[Piece]) -> str:
    wishes = (_WISHED_ERROR.search(piece.text) for piece in pieces if piece.kind in ("prose", "python"))
    return next((wish[1] for wish in wishes if wish), "")
