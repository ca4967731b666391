"""A Run to an Outcome."""

import re

from reprobot.report.model import Symptom
from reprobot.sandbox.model import Run, StepRun
from reprobot.text import one_line
from reprobot.verdict import outputs
from reprobot.verdict.criteria import Criteria, fatal_line, last_step, printed, stdout
from reprobot.verdict.lacks import LIMITS, lack
from reprobot.verdict.messages import core, find_line, missing_name
from reprobot.verdict.model import Judgement
from reprobot.verdict.symptoms import bare, matched

_DETAIL = 160
_RANDOM = re.compile(r"rand|shuffle|\bkeras\b|\bnn\.|\btime\b|uuid")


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
    return f"still running after {sum(step.seconds for step in run.steps):.0f} s"


def _failure(step: StepRun, criteria: Criteria) -> Judgement:
    raised, signature = step.raised, criteria.signature
    if raised and bare(raised.exception) == "ModuleNotFoundError" and "." not in (missing_name(raised.message) or "."):
        return Judgement("untestable", describe(step))
    was_crash = criteria.kind == "crash" and signature is not None and signature.line == step.line
    if raised and was_crash and not missing_name(raised.message):
        return Judgement("other-failure", describe(step), good_side="exception")
    return Judgement("other-failure", describe(step))


def _clean_run(run: Run, criteria: Criteria) -> Judgement:
    symptom, signature = criteria.symptom, criteria.signature
    reads_output = criteria.kind in ("expect", "warning", "wrong-output")
    if reads_output and any(step.truncated for step in run.steps):
        return Judgement("untestable", "printed too much to read it all")
    if criteria.kind == "exception" and signature and not signature.exception:
        # The snippet swallows its errors, so a clean exit proves little.
        other = re.search(r"^.*(?:Error|Exception|error:).*", stdout(run), re.MULTILINE)
        if other:
            return Judgement("other-failure", one_line(other[0], _DETAIL))
    if criteria.kind not in (None, "wrong-output") or (signature and signature.exception):
        return Judgement("passes", good_side="right")
    return _by_output(criteria.output(run), criteria, symptom or Symptom("wrong-output"))


def _by_output(output: str, criteria: Criteria, symptom: Symptom) -> Judgement:
    """The run is clean and does not show the wrong output, if the report gave one."""
    shown = one_line(output[-1000:].strip(), 10_000)
    shown = shown if len(shown) <= _DETAIL else f"…{shown[1 - _DETAIL :]}"
    if symptom.expected and outputs.occurrences(symptom.expected, symptom.actual, output):
        # The variant that works prints the expected value on every release.
        is_alone = bool(symptom.actual) or outputs.same_output(symptom.expected, output)
        if is_alone or len(output.strip().splitlines()) == 1:
            return Judgement("passes", good_side="right")
    actual, signature = criteria.comparable(symptom.actual), criteria.signature
    if actual and signature and outputs.count_lines(actual, signature.output):
        return Judgement("passes", shown, good_side="different") if shown else Judgement("unjudged")
    if actual and outputs.has_form(actual, output) and not _RANDOM.search(criteria.source):
        return Judgement("passes", shown, good_side="different")
    return Judgement("unjudged", shown)
