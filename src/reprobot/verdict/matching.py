"""Whether a build's runs show a symptom as the report gives it. One small matcher for each kind."""

import re
from collections.abc import Callable, Sequence

from msgspec import Struct

from reprobot.report.model import Symptom, SymptomKind
from reprobot.report.syntax import parse
from reprobot.sandbox.model import Failure, Printed
from reprobot.verdict import values
from reprobot.verdict.evidence import Evidence, steady_output
from reprobot.verdict.failures import agrees_with_report
from reprobot.verdict.messages import core, find_line
from reprobot.verdict.missing_resources import is_api_mismatch, lacks_feature, missing_resource
from reprobot.verdict.model import Agreement
from reprobot.verdict.values import Closeness

_WARNING_LINE = re.compile(r"\wWarning: |^WARNING\b")
EXCEPTION_CLASS = re.compile(r"[\w.]*(?:Error|Exception)")


class Match(Struct, frozen=True):
    """A symptom that a run shows, and how strong that evidence is."""

    symptom: Symptom
    agreed: tuple[Agreement, ...]
    """What the run and the report have in common. Empty if the report gave nothing to compare."""
    failure: Failure | None = None
    lines: tuple[Printed, ...] = ()
    """The output that shows the symptom."""
    is_weak: bool = False
    """Whether the match counts only on a release that the reporter named, since another may match by chance."""
    may_predate_feature: bool = False
    """Whether a release that simply predates the feature would match too, as with "has no attribute 'x'"."""
    needs_contrast: bool = False
    """Whether the match counts only once another release is seen to behave differently."""


def match(symptom: Symptom, run: Evidence, others: Sequence[Evidence] = ()) -> Match | None:
    """How the run shows the symptom, or None if it does not.

    `others` are more runs of the same build, which tell what part of the output is noise.
    """
    if run.run.limit not in (None, "time") or symptom.is_measured:
        return None
    found = _MATCHERS[symptom.kind](symptom, run, run.output)
    if found is None and others and symptom.kind == "wrong-output":
        return _wrong_output(symptom, run, steady_output([run, *others]))
    return found


def match_whatever_happened(run: Evidence, expected: str = "") -> Match | None:
    """A match for whatever the run did, for when a maintainer says that this is the bug.

    That is a hang, else its failure, else its output, else its last warning. None if the sandbox was at fault.
    """
    if run.refusal:
        return None
    if run.run.limit:
        return match(Symptom("hang", source="maintainer"), run)
    if failure := next((each for each in run.failures if each.is_shown), None):
        missing = missing_resource(failure, run.script)
        is_due_to_sandbox = missing and missing.kind not in ("needs-package", "needs-python")
        return None if is_due_to_sandbox else Match(Symptom("exception", source="maintainer"), (), failure)
    printed = [each for each in run.output if each.text.strip()]
    if lines := tuple(each for each in printed if each.is_direct) or tuple(printed):
        actual = "\n".join(each.text for each in lines)[:2000]
        return Match(Symptom("wrong-output", actual=actual, expected=expected, source="maintainer"), (), lines=lines)
    warning = next(filter(_WARNING_LINE.search, reversed(run.text.splitlines())), None)
    return match(Symptom("warning", message=warning, source="maintainer"), run) if warning else None


def find_value(value: str, run: Evidence, output: Sequence[Printed]) -> values.Found:
    """Where `output` shows a value from the report. Lines that only give a version are ignored on both sides."""
    versions = {re.sub(r"\d+", "0", line).strip() for line in run.version_lines}
    lines = value.split("\n")
    kept = [line for line in lines if re.sub(r"\d+", "0", line).strip() not in versions]
    texts = [each.text for each in output]
    found = values.find("\n".join(kept), texts)
    # Quotes round a whole value may be the writer's own.
    quoted = re.fullmatch(r"(['\"])([^'\"]+)\1", value.strip())
    return (
        values.find(quoted[2], texts)
        if quoted and not found.lines and not any(quoted[1] in text for text in texts)
        else found
    )


def wanted_exception(symptom: Symptom, run: Evidence) -> Failure | None:
    """The exception that the report asks for in place of what happens, if this run raises it."""
    name = symptom.expected.strip().partition(":")[0]
    if not EXCEPTION_CLASS.fullmatch(name):
        return None
    script, name = run.script, name.rpartition(".")[2]
    for failure in run.failures:
        is_raised_by_script = script.is_check(failure.place) and (name == "Exception" or len(failure.places) == 1)
        if failure.kind != "exception" or not failure.is_a(name) or is_raised_by_script:
            continue
        if missing_resource(failure, script) or lacks_feature(failure, script.source):
            continue
        # A built-in class could come from the script's set-up, so it counts only at the call under test.
        is_from_tested_call = "." in failure.name or all(map(script.is_under_test, failure.places[:1]))
        if is_from_tested_call and (name == "AttributeError" or not is_api_mismatch(failure)):
            return failure
    return None


def _exception(symptom: Symptom, run: Evidence, _: Sequence[Printed]) -> Match | None:
    """Matches the reported exception, or a failed check of the script's own if the symptom is an assertion."""
    script = run.script
    for failure in run.failures:
        if symptom.source == "assertion":
            is_failed_check = script.is_check(failure.place) and (
                failure.is_a("AssertionError", "Failed") or script.text(failure.place).startswith("raise ")
            )
            is_expected_by_script = not failure.is_shown and script.expects(failure)
            if is_failed_check and not (is_expected_by_script or missing_resource(failure, script)):
                return Match(symptom, ("assertion",), failure, may_predate_feature=True)
        elif agreed := agrees_with_report(failure, symptom, script):
            is_vague = agreed == ("class",)
            if not (is_vague and (run.refusal or missing_resource(failure, script))):
                return Match(
                    symptom,
                    agreed,
                    failure,
                    is_weak=is_vague,
                    may_predate_feature=lacks_feature(failure, script.source),
                )
    if not (symptom.exception or symptom.message):
        return _any_failure(symptom, run)
    return None if symptom.source == "assertion" else _printed_error(symptom, run)


def _any_failure(symptom: Symptom, run: Evidence) -> Match | None:
    """Matches the first visible failure, for a report that only says that the script fails, and perhaps where."""
    failure = next((each for each in run.failures if each.is_shown), None)
    if failure is None or failure.kind == "limit" or run.refusal or missing_resource(failure, run.script):
        return None
    if failure.is_a("NameError", "SyntaxError"):
        return None
    if any(place in failure.places for place in run.script.find(symptom.line)) and not is_api_mismatch(failure):
        return Match(symptom, ("line",), failure, is_weak=True)
    return Match(symptom, (), failure, is_weak=True, needs_contrast=symptom.source != "run")


def _printed_error(symptom: Symptom, run: Evidence) -> Match | None:
    """Matches an error message that a tool or library prints without raising an exception."""
    is_command = any(step.kind == "shell" or step.pytest for step in run.script.program.steps)
    if run.run.last_step.raised and not run.run.last_step.tests:
        return None
    if symptom.exception and not (is_command and run.ending):
        return None
    # A release that only warns of what a later one raises does not have the bug.
    text = "\n".join(line for line in run.text.splitlines() if not _WARNING_LINE.search(line))
    line = find_line(symptom.message, text) if symptom.message else None
    return Match(symptom, ("message",), lines=(Printed(line, run.place_of(line)),)) if line else None


def _crash(symptom: Symptom, run: Evidence, _: Sequence[Printed]) -> Match | None:
    for failure in run.failures:
        if agreed := agrees_with_report(failure, symptom, run.script):
            is_other_signal = symptom.signal not in (None, failure.name) and agreed == ("signal",)
            is_weak = is_other_signal or run.script.is_import(failure.place)
            return Match(symptom, agreed, failure, is_weak=is_weak)
    return None


def _wrong_output(symptom: Symptom, run: Evidence, output: Sequence[Printed]) -> Match | None:
    """Matches if the run prints the reported wrong value, and those lines are not just as close to the right one."""
    found, right = find_value(symptom.actual, run, output), find_value(symptom.expected, run, output)
    if not found.lines or (right.closeness >= found.closeness and set(found.lines) <= set(right.lines)):
        return None
    if found.closeness < Closeness.SAME_TEXT and _is_formatted_code(symptom.actual, run):
        return None
    lines = [output[index] for index in found.lines]
    own = {index for index, each in enumerate(output) if each.text.strip() and (each.is_direct or not each.place)}
    has_reason = symptom.is_marked or (symptom.stands_alone and own <= set(found.lines))
    # If the right value is printed too, a one-word match such as the False in `cached: False` may be chance.
    is_word_after_label = len(symptom.actual.split()) == 1 and all(
        each.text.strip() != symptom.actual.strip() for each in lines
    )
    is_unsure = found.closeness == Closeness.WITHOUT_WHAT_VARIES or (is_word_after_label and bool(right.lines))
    # A line that is also in the expected output is not part of the bug.
    right_lines = {line.strip() for line in symptom.expected.splitlines()}
    wrong = [each for each in lines if each.text.strip() not in right_lines] or lines
    return Match(symptom, ("output",), lines=tuple(wrong), needs_contrast=is_unsure or not has_reason)


def _is_formatted_code(value: str, run: Evidence) -> bool:
    """Whether the value is Python code that a command printed. For a formatter's output, spacing must match too."""
    return "\n" in value and run.script.program.steps[-1].kind == "shell" and parse(value) is not None


def _missing_output(symptom: Symptom, run: Evidence, output: Sequence[Printed]) -> Match | None:
    """Matches any run that does not raise, crash or hit a limit. It counts only if another release prints the text."""
    if run.run.limit or run.run.last_step.raised or run.run.last_step.signal:
        return None
    return Match(symptom, ("missing-output",), is_weak=True, needs_contrast=True)


def _missing_exception(symptom: Symptom, run: Evidence, _: Sequence[Printed]) -> Match | None:
    """Matches a run that is known to have skipped no work, and in which nothing failed."""
    if run.ran is None or run.failures or run.script.skipped(run.ran):
        return None
    return Match(symptom, ("missing-exception",), may_predate_feature=True, needs_contrast=not symptom.is_marked)


def _exit_code(symptom: Symptom, run: Evidence, _: Sequence[Printed]) -> Match | None:
    failure = run.ending
    if failure is None or failure.kind != "exit" or failure.name != str(symptom.exit_code):
        return None
    return Match(symptom, ("exit-code",), failure, is_weak=True)


def _warning(symptom: Symptom, run: Evidence, _: Sequence[Printed]) -> Match | None:
    raised = run.run.last_step.raised
    if raised and not raised.is_a("Warning") and find_line(symptom.message, raised.message):
        return None
    if core(symptom.message):
        line = find_line(symptom.message, run.text)
    else:
        category = f"{(symptom.exception or '').rpartition('.')[2]}: "
        line = next((line for line in run.text.splitlines() if symptom.exception and category in line), None)
    if line is None:
        return None
    shown = (Printed(line, run.place_of(line)),)
    return Match(symptom, ("warning" if symptom.message else "category",), lines=shown, is_weak=not symptom.message)


def _hang(symptom: Symptom, run: Evidence, _: Sequence[Printed]) -> Match | None:
    """Matches a run that hit the time limit. A slow import counts only if the report is about that import."""
    if run.run.limit != "time" or run.refusal:
        return None
    script, failure = run.script, run.ending or Failure("limit", "time")
    only_imports = all(map(script.is_import, script.statements))
    if script.is_import(failure.place) and not (only_imports or failure.place in script.find(symptom.line)):
        return None
    return Match(symptom, ("time-limit",), failure)


def _text(symptom: Symptom, run: Evidence, _: Sequence[Printed]) -> Match | None:
    """Matches the text of `--expect`, in a failure or anywhere in the output."""
    wanted = " ".join(symptom.message.split())
    for failure in run.failures:
        if (
            failure.is_shown
            and failure.kind != "exit"
            and wanted in " ".join(f"{failure.name}: {failure.message}".split())
        ):
            return Match(symptom, ("text",), failure)
    if wanted not in " ".join(run.text.split()):
        return None
    first = symptom.message.strip().partition("\n")[0]
    return Match(symptom, ("text",), lines=(Printed(first, run.place_of(first)),))


_MATCHERS: dict[SymptomKind, Callable[[Symptom, Evidence, Sequence[Printed]], Match | None]] = {
    "exception": _exception,
    "crash": _crash,
    "wrong-output": _wrong_output,
    "missing-output": _missing_output,
    "missing-exception": _missing_exception,
    "exit-code": _exit_code,
    "warning": _warning,
    "hang": _hang,
    "text": _text,
}
