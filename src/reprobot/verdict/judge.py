"""Gives a run its outcome, by the oracle. A run passes only on evidence that it got to where the bug showed."""

from collections.abc import Sequence

from reprobot.report.model import SymptomKind
from reprobot.sandbox.model import Failure
from reprobot.text import one_line
from reprobot.verdict.evidence import Evidence, is_at
from reprobot.verdict.failures import LONGEST_QUOTE, describe, is_same_failure, shares_place
from reprobot.verdict.matching import find_value, match, wanted_exception
from reprobot.verdict.messages import find_line, similar_lines, unwrapped
from reprobot.verdict.missing_resources import is_api_mismatch, missing_resource
from reprobot.verdict.model import Judgement, Lines, Oracle, Reason, ReasonKind
from reprobot.verdict.noise import ANY, VARIES
from reprobot.verdict.values import Closeness, compare

_SKIP_EXIT_CODE = "125"
"""The exit code by which a script for `git bisect run` says that it cannot tell."""
_ABOUT_OUTPUT = ("wrong-output", "missing-output")
_ABSENCES: dict[SymptomKind, ReasonKind] = {"missing-output": "not-printed", "missing-exception": "not-raised"}
"""Symptoms in which something fails to happen, with their reasons. They are judged last, once nothing else failed."""
_MASKS = str.maketrans(dict.fromkeys((ANY, VARIES), "…"))
"""Shows masked noise as an ellipsis in a quote."""


def judge(oracle: Oracle, run: Evidence, traced: Evidence | None = None) -> Judgement | None:
    """The run's outcome, or None if it takes a traced run to tell. `traced` is such a run of the same build."""
    own = _judge(oracle, run, traced)
    if own is None or own.outcome not in ("other-failure", "unjudged"):
        return own
    others = [_judge(other, run, traced) for other in oracle.same]
    return next((each for each in others if each is None or each.outcome == "reproduces"), own)


def _judge(oracle: Oracle, run: Evidence, traced: Evidence | None) -> Judgement | None:
    """Like `judge`, but without trying the oracles in `oracle.same`."""
    limit = run.run.limit
    if limit not in (None, "time") or not run.run.steps:
        return Judgement("untestable", Reason("too-much-output" if limit == "output" else limit or "not-started"))
    if reason := _symptom_seen(oracle, run):
        return Judgement("reproduces", reason, "none")
    if limit:
        return Judgement("untestable", run.refusal or Reason("still-running", f"{run.run.seconds:.0f}"))
    is_right = _is_right(oracle, run)
    if run.ending and not _is_tolerated(run.ending, oracle, run, is_right=is_right):
        # A test runner prints the exception and then exits with 1. Give the exception as the reason.
        causes = (each for each in _new_exceptions(oracle, run) if run.ending.kind == "exit")
        return _judge_new_failure(next(causes, run.ending), oracle, run)
    # The run that tells which statements ran.
    witness = run if run.ran is not None else traced
    if witness is None:
        return None
    # If tracing changed the exit code, the traced run's exceptions are not trusted, only its list of statements.
    seen = witness if witness.run.last_step.exit_code == run.run.last_step.exit_code else run
    if oracle.failure and (reason := _symptom_seen(oracle, seen, hidden_only=True)):
        return Judgement("reproduces", reason, "none")
    is_right = is_right or (seen is not run and bool(oracle.symptom and wanted_exception(oracle.symptom, seen)))
    for failure in [*run.failures, *(each for each in seen.failures if not each.is_shown)]:
        if not _is_tolerated(failure, oracle, seen, is_right=is_right):
            return _judge_new_failure(failure, oracle, run)
    return _not_reached(oracle, witness, run) or _judge_clean_run(oracle, run, is_right=is_right)


def _symptom_seen(oracle: Oracle, run: Evidence, *, hidden_only: bool = False) -> Reason | None:
    """A reason that quotes how the run shows the confirmed symptom. None if it does not, and for the `_ABSENCES`.

    With `hidden_only`, only exceptions that the script caught without printing are considered.
    """
    symptom = oracle.symptom
    if not (symptom and oracle.is_confirmed):
        return None
    if oracle.failure and symptom.kind not in ("hang", "text"):
        failures = [each for each in run.failures if not (hidden_only and each.is_shown)]
        same = next((each for each in failures if is_same_failure(each, oracle.failure, run.script)), None)
        # An exit code that comes with a new exception is another failure.
        is_masked = same and same.kind == "exit" and _new_exceptions(oracle, run)
        return describe(same, run.text) if same and not is_masked else None
    if hidden_only:
        return None
    if symptom.kind == "wrong-output":
        wrong = _closeness_to(oracle.wrong, run)
        is_shown = wrong and wrong >= _closeness_to(oracle.right, run) and not _expected_is_closer(oracle, run, wrong)
        return (
            _output_reason([line for known in oracle.wrong for line in run.lines_at(known)], oracle)
            if is_shown
            else None
        )
    if symptom.kind in _ABSENCES:
        return None
    found = match(symptom, run)
    if found and symptom.kind == "hang":
        return Reason("still-running", f"{run.run.seconds:.0f}")
    if found and found.failure:
        return describe(found.failure)
    return Reason("output", one_line(unwrapped(found.lines[0].text), LONGEST_QUOTE)) if found else None


def _new_exceptions(oracle: Oracle, run: Evidence) -> list[Failure]:
    """The run's failures, other than exit codes, that would keep it from passing."""
    raised = (each for each in run.failures if each.kind != "exit")
    return [each for each in raised if not _is_tolerated(each, oracle, run, is_right=False)]


def _is_right(oracle: Oracle, run: Evidence) -> bool:
    """Whether the run gives the result that the report asks for, or that a good release gave."""
    symptom = oracle.symptom
    if symptom is None or symptom.kind not in (*_ABOUT_OUTPUT, "missing-exception"):
        return False
    return bool(
        wanted_exception(symptom, run) or _closeness_to(oracle.right, run) or _closeness_to_expected(oracle, run)
    )


def _closeness_to_expected(oracle: Oracle, run: Evidence) -> Closeness:
    """How closely the run prints the report's expected value, at the statements that printed the wrong one.

    Elsewhere it does not count: a script often also prints a variant that works on every release. With no wrong output
    confirmed, it counts only if the report leaves no doubt that it is the right value.
    """
    symptom = oracle.symptom
    if not (symptom and symptom.expected and symptom.kind in _ABOUT_OUTPUT):
        return Closeness.NONE
    found = find_value(symptom.expected, run, run.output)
    if not oracle.is_confirmed:
        is_alone = bool(symptom.actual) or len(found.lines) >= sum(bool(each.text) for each in run.output)
        is_clear = (
            (symptom.is_marked or symptom.stands_alone)
            and is_alone
            and find_value(symptom.actual, run, run.output).closeness < found.closeness
        )
        return found.closeness if is_clear else Closeness.NONE
    # Failing a full match, look only for the expected lines that the wrong output lacks. The rest may vary by release.
    found = found if found.lines else find_value(_lines_not_in(symptom.expected, symptom.actual), run, run.output)
    shown = [run.output[index] for index in found.lines]
    for known in oracle.wrong:
        decider = run.script.deciding([known.place]) if known.place else None
        nearby = (each for each in shown if decider and each.place and run.script.contains(decider, each.place))
        if not (any(is_at(each, known) for each in shown) or any(nearby)):
            return Closeness.NONE
        # A loop may print the right value in one turn and still the wrong one in another.
        printed_there = [each for each in run.output if is_at(each, known)]
        if find_value(symptom.actual, run, printed_there).closeness >= found.closeness:
            return Closeness.NONE
    return found.closeness


def _lines_not_in(text: str, other: str) -> str:
    """The lines of `text` that `other` does not have."""
    return "\n".join(line for line in text.splitlines() if line not in other.splitlines())


def _expected_is_closer(oracle: Oracle, run: Evidence, wrong: Closeness) -> bool:
    return wrong < Closeness.SAME_TEXT and _closeness_to_expected(oracle, run) > wrong


def _closeness_to(known: Sequence[Lines], run: Evidence) -> Closeness:
    """How closely the run prints the `known` lines, at the statement that agrees least."""
    return min((_compare_lines(each, run.lines_at(each)) for each in known), default=Closeness.NONE)


def _compare_lines(known: Lines, lines: list[str]) -> Closeness:
    """How closely `lines` match `known`. If `known` is only part of the output, other lines may come in between."""
    if known.is_whole:
        return compare(known.lines, lines)
    remaining = iter(lines)
    return min(
        next(filter(None, (compare([each], [line]) for line in remaining)), Closeness.NONE) for each in known.lines
    )


def _is_tolerated(failure: Failure, oracle: Oracle, run: Evidence, *, is_right: bool) -> bool:
    """Whether a run can pass despite this failure: the baseline had it, or the script or the report expects it."""
    script, symptom = run.script, oracle.symptom
    if symptom and failure == wanted_exception(symptom, run):
        return True
    if failure == run.ending:
        # A linter that finds what it should exits with 1.
        is_exit = failure.kind == "exit" and failure.name != _SKIP_EXIT_CODE
        return is_exit and (is_right or (not oracle.failure and failure.name == str(oracle.exit_code)))
    if (failure.bare_name, failure.place) in oracle.usual or failure.is_a("Skipped", "SkipTest", "CancelledError"):
        return True
    if failure.is_shown or failure.kind != "exception":
        return is_right and failure.kind == "exit"
    # Special methods such as `__getattr__` and `__getitem__` raise these in normal use.
    if (
        failure.place
        and script.function_of(failure.place).startswith("__")
        and failure.is_a("LookupError", "AttributeError")
    ):
        return True
    is_at_the_place = any(script.contains(place, each) for place in oracle.places for each in failure.places)
    if oracle.failure and oracle.failure.places and shares_place(failure, oracle.failure):
        # The bug may be that another class is raised than the one that the script is ready for.
        return script.expects(failure) and not (script.expects(oracle.failure) or is_api_mismatch(failure))
    if is_at_the_place and is_api_mismatch(failure) and not script.is_import(failure.place):
        return False
    return script.expects(failure) or (is_right and is_at_the_place)


def _judge_new_failure(failure: Failure, oracle: Oracle, run: Evidence) -> Judgement:
    """The judgement of a run with a new failure: untestable if it lacked something or skipped, else other-failure."""
    if reason := run.refusal or missing_resource(failure, run.script):
        return Judgement("untestable", reason)
    if failure.kind == "exit" and (failure.name == _SKIP_EXIT_CODE or run.run.last_step.tests[:1] == ("skipped",)):
        return Judgement("untestable", Reason("skipped"))
    reason, known = describe(failure, run.run.last_step.stderr or run.run.last_step.stdout), oracle.failure
    if not (known and known.places and failure.places and shares_place(failure, known)) or is_api_mismatch(failure):
        return Judgement("other-failure", reason)
    is_rejection = known.kind == "crash" and failure.kind == "exception"
    return Judgement("other-failure", Reason("same-line", reason.quote), "exception" if is_rejection else None)


def _not_reached(oracle: Oracle, witness: Evidence, run: Evidence) -> Judgement | None:
    """Untestable if a statement that a pass needs did not run, else None. `witness` tells which statements ran."""
    script = witness.script
    if oracle.symptom and any(wanted_exception(oracle.symptom, each) for each in (run, witness)):
        return None
    missed = next((place for place in oracle.places if not witness.reached(place)), None)
    if not (oracle.places or oracle.is_confirmed):
        missed = script.skipped(witness.ran or ())
    if "skipped" in run.run.last_step.tests and (missed or not oracle.places):
        return Judgement("untestable", Reason("skipped"))
    if missed is None:
        return None
    return Judgement(
        "untestable", Reason("not-reached", one_line(script.text(missed).partition("\n")[0], LONGEST_QUOTE))
    )


def _judge_clean_run(oracle: Oracle, run: Evidence, *, is_right: bool) -> Judgement:
    """The judgement of a run that got to the place, in which nothing new failed and the symptom was not seen."""
    symptom = oracle.symptom
    if symptom and symptom.kind == "warning":
        usual = "\n".join(oracle.usual_lines)
        # A new warning with half the words of the reported one may be that one, reworded.
        for line in similar_lines(symptom.message, run.text):
            if not find_line(line, usual):
                return Judgement("other-failure", Reason("output", one_line(unwrapped(line), LONGEST_QUOTE)))
    if is_right:
        return Judgement("passes", describe(run.ending) if run.ending and run.ending.kind == "exception" else Reason())
    if symptom and oracle.is_confirmed and symptom.kind in _ABSENCES:
        if run.run.last_step.exit_code != oracle.exit_code:
            return Judgement("unjudged")
        return Judgement(
            "reproduces", Reason(_ABSENCES[symptom.kind], one_line(symptom.expected, LONGEST_QUOTE)), "none"
        )
    is_shown_in_report = symptom and (oracle.is_confirmed or symptom.source != "phrase")
    if symptom and is_shown_in_report and symptom.kind not in (*_ABOUT_OUTPUT, "missing-exception"):
        return Judgement("passes")
    lines = [line for known in oracle.wrong for line in run.lines_at(known)] or [each.text for each in run.output[-20:]]
    if not oracle.wrong:
        return Judgement("unjudged", _output_reason(lines, oracle))
    return Judgement(
        "unjudged", _output_reason(lines, oracle), "none" if _closeness_to(oracle.wrong, run) else "output"
    )


def _output_reason(lines: Sequence[str], oracle: Oracle) -> Reason:
    """A reason that quotes the end of these lines.

    If the oracle's wrong lines are among others, it quotes just those.
    """
    known = [line for each in oracle.wrong if not each.is_whole for line in each.lines]
    shown = " ".join([line for line in lines if line in known] or lines)[-1000:]
    shown = one_line(shown.translate(_MASKS), 10_000)
    return (
        Reason("output", shown if len(shown) <= LONGEST_QUOTE else f"…{shown[1 - LONGEST_QUOTE :]}")
        if shown
        else Reason()
    )
