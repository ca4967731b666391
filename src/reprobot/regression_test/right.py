"""What a test should require: learnt from a build that passes, or else from the report."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from reprobot.regression_test.model import Right
from reprobot.sandbox.model import Failure
from reprobot.verdict.evidence import Evidence, is_at, steady_output
from reprobot.verdict.matching import EXCEPTION_CLASS
from reprobot.verdict.messages import find_line, unwrapped
from reprobot.verdict.model import Oracle
from reprobot.verdict.noise import ANY, VARIES

_MOST_LINES = 12
_LONGEST_EXCERPT = 80


def from_runs(oracle: Oracle, bad: Sequence[Evidence], good: Sequence[Evidence]) -> Right:
    """What the test should require, from the runs of a `bad` and a `good` build."""
    ending, code = good[0].ending, good[0].run.last_step.exit_code
    if ending and ending.kind == "exception":
        return Right(code, raises=ending)
    if bad[0].ending and bad[0].run.last_step.exit_code != code and not oracle.wrong:
        return Right(code)
    if excerpt := _error_excerpt(oracle, bad[0], good[0].text):
        return Right(code, does_not_print=(excerpt,))
    wrong, right = (_steady_lines(oracle, runs) for runs in (bad, good))
    values = {known.place: "\n".join(good[0].lines_at(known)) for known in oracle.wrong if known.place}
    is_exact = len(values) == len(oracle.wrong) and all(
        line in right for text in values.values() for line in text.split("\n")
    )
    prints = tuple(line for line in right if line not in wrong)[:_MOST_LINES]
    gone = () if prints else tuple(line for line in wrong if line not in good[0].text)[:_MOST_LINES]
    return Right(code, prints=prints, does_not_print=gone, values=values if is_exact else {})


def from_report(oracle: Oracle, bad: Evidence) -> Right | None:
    """What the test should require where no build passes. None if the report does not say what is right."""
    symptom = oracle.symptom
    assert symptom is not None
    if EXCEPTION_CLASS.fullmatch(symptom.expected):
        return Right(1, raises=Failure("exception", symptom.expected))
    if symptom.kind in ("wrong-output", "missing-output"):
        lines = tuple(line for line in symptom.expected.splitlines() if line and line not in bad.text.splitlines())
        return Right(prints=lines[:_MOST_LINES]) if lines else None
    if symptom.kind in ("crash", "hang"):
        return Right(None)
    if bad.ending:
        return Right()
    return Right(does_not_print=(excerpt,)) if (excerpt := _error_excerpt(oracle, bad, "")) else None


def _error_excerpt(oracle: Oracle, bad: Evidence, good_text: str) -> str | None:
    """A part of the warning or caught error, which the test will forbid. None if `good_text` has it too."""
    message = oracle.failure.message if oracle.failure else oracle.symptom.message if oracle.symptom else ""
    line = (find_line(message, bad.text) or "")[:1000] if message else ""
    # What the report and the run have in common holds no time or path.
    shared = SequenceMatcher(None, line, unwrapped(message)[:1000], autojunk=False).find_longest_match()
    excerpt = line[shared.a : shared.a + min(shared.size, _LONGEST_EXCERPT)].strip()
    return excerpt if excerpt and excerpt not in good_text else None


def _steady_lines(oracle: Oracle, runs: Sequence[Evidence]) -> list[str]:
    """The distinct lines, free of noise, that these runs all print at the statements where the bug shows."""
    there = (
        each for each in steady_output(runs) if not oracle.wrong or any(is_at(each, known) for known in oracle.wrong)
    )
    return list(
        dict.fromkeys(each.text for each in there if each.text and not re.search(f"[{ANY}{VARIES}]", each.text))
    )
