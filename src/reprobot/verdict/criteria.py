"""What a run is judged by, and the parts of a run that the judge reads."""

import re

from msgspec import Struct

from reprobot.report.model import Program, Symptom
from reprobot.sandbox.model import Run, StepRun
from reprobot.verdict.messages import core, is_log, similar_lines
from reprobot.verdict.model import Signature

_FATAL = re.compile(
    r"^.*(?:\bF\d{0,4} \S.*\] |Check failed|Fatal Python error|LLVM ERROR|what\(\):|Assertion .* failed"
    r"|double free|\w+\(\): (?:invalid|corrupted|unaligned)|corrupted (?:size|double)).*",
    re.MULTILINE,
)
_PRINTS_TO_STDERR = re.compile(r"\btf\.print\(|file=sys\.stderr")
_PRINTS_VERSION = re.compile(r"print.*(?:__version__|\.version\b|VERSION)")
_VERSION_LINE = re.compile(r"^(?=.*\d\.\d+\.\d).*\n?", re.MULTILINE)


class Criteria(Struct, frozen=True):
    program: Program
    symptom: Symptom | None = None
    expect: str | None = None
    """Text that shows the bug. It overrides the symptom."""
    signature: Signature | None = None
    """The run that confirmed the report. Once there is one, other runs are compared with it."""
    strict: bool = False
    """Whether a bare class or assertion is too little: so it is on a build that the reporter did not name."""

    @property
    def source(self) -> str:
        return "\n".join([*(step.code for step in self.program.steps), *self.program.files.values()])

    @property
    def catches(self) -> bool:
        """Whether the snippet can fail and still end cleanly."""
        return bool(re.search(r"^\s*except\b|\b(?:unit)?test\.main|Thread\(", self.source, re.MULTILINE))

    @property
    def kind(self) -> str | None:
        if self.expect:
            return "expect"
        return self.symptom.kind if self.symptom else None

    def output(self, run: Run) -> str:
        """What the snippet itself printed."""
        text, source = stdout(run), self.source
        if _PRINTS_TO_STDERR.search(source):
            lines = (line for step in run.steps for line in step.stderr.splitlines())
            text = "\n".join([text, *(line for line in lines if not is_log(line))])
        return self.comparable(text)

    def comparable(self, output: str) -> str:
        """Without the lines that tell a version, which differ on every build."""
        return _VERSION_LINE.sub("", output) if _PRINTS_VERSION.search(self.source) else output


def last_step(run: Run) -> StepRun:
    return run.steps[-1] if run.steps else StepRun(exit_code=None)


def stdout(run: Run) -> str:
    return "\n".join(step.stdout for step in run.steps)


def printed(run: Run, source: str) -> str:
    """Both streams, less the lines of the snippet that tracebacks and warnings echo."""
    code = {line.strip() for line in source.splitlines()}
    logged = (line for step in run.steps for line in step.stderr.splitlines() if line.strip() not in code)
    return "\n".join([stdout(run), *logged])


def fatal_line(text: str) -> str:
    """The last words of a process that was about to abort."""
    found = _FATAL.findall("\n".join(line[:1000] for line in text.splitlines()[-200:]))
    return core(found[0]) if found else ""


def duration(run: Run) -> float:
    return sum(step.seconds for step in run.steps)


def _kept_output(run: Run, criteria: Criteria) -> str:
    if criteria.symptom and criteria.kind == "warning":
        return "\n".join(similar_lines(criteria.symptom.message, printed(run, criteria.source)))
    is_caught = criteria.kind == "exception" and not last_step(run).raised
    return criteria.output(run) if is_caught or criteria.kind in (None, "wrong-output") else ""


def signature_of(run: Run, criteria: Criteria) -> Signature:
    step = last_step(run)
    return Signature(
        exception=step.raised.exception if step.raised else None,
        message=(core(step.raised.message) if step.raised else fatal_line(step.stderr) if step.signal else "")[:2000],
        signal=step.signal,
        line=step.line,
        output=_kept_output(run, criteria),
        seconds=duration(run),
    )
