"""A Run to an Outcome."""

import re

from reprobot.report.model import Symptom
from reprobot.sandbox.model import Run, StepRun
from reprobot.text import one_line
from reprobot.verdict import outputs
from reprobot.verdict.criteria import Criteria, duration, fatal_line, last_step, printed, stdout
from reprobot.verdict.messages import core, find_line, likeness, missing_name, similar_lines
from reprobot.verdict.missing_resources import LIMITS, lack, lack_in
from reprobot.verdict.model import Judgement
from reprobot.verdict.symptoms import bare, matched

_DETAIL = 160
_RANDOM = re.compile(r"rand|shuffle|\bkeras\b|\bnn\.|\btime\b|uuid")
_API_IS_GONE = re.compile(
    r"^(?:Attribute|Import|ModuleNotFound|Name)Error|has no attribute|cannot import name|No module named"
    r"|(?:was|been) removed|no longer supported|positional argument|(?i:un(?:expected|recognized) keyword)"
)
_SOUNDS_LIKE_AN_ERROR = re.compile(
    r"(?i)(?<!no )(?:error|exception)|\b(?:cannot|can't|could not|must|invalid|unsupported|not supported|failed)\b"
)


def judge(run: Run, criteria: Criteria) -> Judgement:
    step = last_step(run)
    if run.limit not in (None, "time") or not run.steps:
        return Judgement("untestable", LIMITS[run.limit] if run.limit else "did not start")
    if step.raised and (reason := lack(step.raised, step.line, criteria.source)):
        return Judgement("untestable", one_line(reason, _DETAIL))
    if match := matched(run, criteria):
        return Judgement("reproduces", _symptom_detail(run, criteria), match)
    if run.limit == "time":
        return Judgement("untestable", _still_running(run))
    if not run.succeeded:
        return _failure(step, criteria)
    return _clean_run(run, criteria)


def describe(step: StepRun) -> str:
    """One line on how a step failed."""
    if step.signal:
        text = ": ".join(filter(None, [step.signal, fatal_line(step.stderr)]))
    elif step.raised:
        message = re.sub(r"^\w+Error: | \(/[^()]*\)$", "", core(step.raised.message).partition("\n")[0])
        text = ": ".join(filter(None, [bare(step.raised.exception), message]))
    else:
        lines = (step.stderr.strip() or step.stdout.strip()).splitlines()
        text = ": ".join([f"exit code {step.exit_code}", *lines[-1:]])
    return one_line(text, _DETAIL)


def _symptom_detail(run: Run, criteria: Criteria) -> str:
    symptom = criteria.symptom
    if criteria.kind == "hang":
        return _still_running(run)
    if symptom and criteria.kind == "wrong-output" and symptom.actual and run.succeeded:
        return one_line(symptom.actual, _DETAIL)
    if symptom and (criteria.kind == "warning" or run.succeeded) and not criteria.expect:
        line = find_line(symptom.message, printed(run, criteria.source))
        return one_line(core(line or symptom.exception or symptom.message), _DETAIL)
    return one_line(criteria.expect or "", _DETAIL) if run.succeeded else describe(last_step(run))


def _still_running(run: Run) -> str:
    return f"still running after {duration(run):.0f} s"


def _failure(step: StepRun, criteria: Criteria) -> Judgement:
    raised, signature, symptom = step.raised, criteria.signature, criteria.symptom
    if raised is None:
        return Judgement("other-failure", describe(step))
    name = bare(raised.exception)
    if name == "ModuleNotFoundError" and "." not in (missing_name(raised.message) or "."):
        return Judgement("untestable", describe(step))
    if symptom and criteria.kind == "wrong-output":
        # Some reports ask for an exception in place of a value.
        wanted, _, message = symptom.expected.strip().partition(":")
        if bare(wanted) == name and (not message or likeness(message, raised.message) != "different"):
            return Judgement("passes", describe(step), good_side="right")
    was_crash = criteria.kind == "crash" and signature is not None and signature.line == step.line
    is_rejection = was_crash and not _API_IS_GONE.search(f"{name}: {raised.message[:1000]}")
    return Judgement("other-failure", describe(step), good_side="exception" if is_rejection else None)


def _clean_run(run: Run, criteria: Criteria) -> Judgement:
    symptom, signature = criteria.symptom, criteria.signature
    reads_output = criteria.kind in ("expect", "warning", "wrong-output")
    if reads_output and any(step.truncated for step in run.steps):
        return Judgement("untestable", "printed too much to read it all")
    if doubt := _swallowed_failure(run, criteria) or _similar_warning(run, criteria):
        return doubt
    if criteria.kind not in (None, "wrong-output") or (signature and signature.exception):
        return Judgement("passes", good_side="right")
    return _by_output(criteria.output(run), criteria, symptom or Symptom("wrong-output"))


def _swallowed_failure(run: Run, criteria: Criteria) -> Judgement | None:
    """Where the snippet catches its errors, a clean exit proves little, and what it printed must tell."""
    if not criteria.catches:
        return None
    signature = criteria.signature
    was_caught = criteria.kind == "exception" and not (signature and signature.exception)
    usual = set(signature.output.splitlines() if signature else ())
    for line in dict.fromkeys(stdout(run).splitlines()):
        if line in usual or line.strip() in criteria.source:
            continue
        if reason := lack_in(line):
            return Judgement("untestable", reason)
        if _API_IS_GONE.search(line) or (was_caught and _SOUNDS_LIKE_AN_ERROR.search(line)):
            return Judgement("other-failure", one_line(line, _DETAIL))
    return None


def _similar_warning(run: Run, criteria: Criteria) -> Judgement | None:
    """A new warning with half the words of the reported one may be that one, reworded."""
    if not (criteria.symptom and criteria.kind == "warning"):
        return None
    usual = criteria.signature.output if criteria.signature else ""
    for line in similar_lines(criteria.symptom.message, printed(run, criteria.source)):
        if not find_line(line, usual):
            return Judgement("other-failure", one_line(core(line), _DETAIL))
    return None


def _by_output(output: str, criteria: Criteria, symptom: Symptom) -> Judgement:
    """The run is clean, and was not found to show the wrong output."""
    shown = one_line(output[-1000:].strip(), 10_000)
    shown = shown if len(shown) <= _DETAIL else f"…{shown[1 - _DETAIL :]}"
    actual, expected, signature = criteria.comparable(symptom.actual), symptom.expected, criteria.signature
    if not signature and outputs.occurrences(actual, expected, output):
        return Judgement("unjudged", shown)
    # The variant that works prints the expected value on every release.
    is_alone = bool(actual) or outputs.same_output(expected, output) or len(output.strip().splitlines()) == 1
    if is_alone and outputs.occurrences(expected, actual, output):
        return Judgement("passes", good_side="right")
    is_random = bool(_RANDOM.search(criteria.source))
    # A report rounds its fractions, so only other whole numbers are known to be wrong too.
    if expected and not is_random and not re.search(r"\d\.\d", expected) and outputs.has_form(expected, output):
        return Judgement("other-failure" if actual else "unjudged", shown)
    if actual and signature and outputs.count_lines(actual, signature.output):
        return Judgement("passes", shown, good_side="different") if shown else Judgement("unjudged")
    if actual and outputs.has_form(actual, output) and not is_random:
        return Judgement("passes", shown, good_side="different")
    return Judgement("unjudged", shown)
