"""What one run shows, in terms of the script's statements."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from reprobot.sandbox.model import Failure, Place, Printed, Run
from reprobot.sandbox.notes import FRAME, own_places
from reprobot.text import printable
from reprobot.verdict import noise
from reprobot.verdict.messages import fatal_line, is_log
from reprobot.verdict.model import Lines, Reason
from reprobot.verdict.script import Script

_TRACEBACK = re.compile(
    r"(?m)^(?P<margin>[ |]*+)(?:\+ Exception Group )?Traceback \(most recent call last\):\n"
    r"(?P<frames>(?:(?P=margin)(?:  .*|)\n){1,4000}+)(?P=margin)(?P<name>[A-Za-z_][\w.<>]*)(?::\s*(?P<message>.*))?$"
    r"(?P<chained>(?:\n(?!Traceback).*){0,20}?\n[ |]*(?:During handling of the above|The above exception was))?"
)
"""A printed traceback, up to its `ValueError: message` line. `chained` is set if it led to another exception."""
_VERSION = re.compile(r"(?<![\w.])\d+\.\d+(?:\.\d+\w*)*")
_PRINTS_FROM_C = re.compile(r"\btf\.print\(")
_MOST_TRACEBACKS = 1000


class Evidence:
    """A run together with its script, so that failures and output can be traced to statements."""

    def __init__(self, run: Run, script: Script, refusal: Reason | None = None) -> None:
        """`refusal` says why the run did not get a download that it asked for."""
        self.run, self.script, self.refusal = run, script, refusal

    @cached_property
    def ending(self) -> Failure | None:
        """The failure that ended the run, if one did."""
        step = self.run.last_step
        if step.failure is None or (step.failure.kind == "exit" and set(step.tests) == {"passed"}):
            # Under a strict `xfail`, pytest exits with 1 because the test passed.
            return None
        return self._normalised(step.failure, step.stderr)

    @cached_property
    def failures(self) -> list[Failure]:
        """Every failure in any thread, task or child, the ending first."""
        found = [self.ending] if self.ending else []
        for step in self.run.steps:
            found += (self._normalised(each, step.stderr) for each in step.other_failures)
        shown = [
            each
            for step in self.run.steps
            for text in (step.stdout, step.stderr)
            for each in self._printed_tracebacks(text)
        ]
        distinct: dict[object, Failure] = {}
        for each in [*found, *shown]:
            key = (each.bare_name, each.places[-1:], each.message.strip().partition("\n")[0][:200])
            first = distinct.setdefault(key, each)
            distinct[key] = replace(first, is_shown=first.is_shown or each.is_shown)
        return list(distinct.values())

    @cached_property
    def ran(self) -> frozenset[Place] | None:
        """The statements that ran, or None if the run does not tell."""
        if self.run.is_traced:
            return frozenset(self.script.statement(line) for step in self.run.steps for line in step.ran)
        is_complete = self.run.succeeded and all(step.finished for step in self.run.steps)
        return frozenset(self.script.statements) if is_complete and self.script.runs_every_statement else None

    def reached(self, place: Place) -> bool:
        """Whether this statement, or one inside it, is known to have run.

        AutoGraph runs a copy of a function `f`, named `tf__f`. If that ran, every statement of `f` counts as reached.
        """
        function = self.script.function_of(place)
        generated = (name for step in self.run.steps for name in step.generated)
        is_rewritten = bool(function) and any(name.endswith(f"__{function}") for name in generated)
        return is_rewritten or any(self.script.contains(place, each) for each in self.ran or ())

    @cached_property
    def output(self) -> list[Printed]:
        """The lines of stdout, and those that the script wrote to stderr, with versions and plain noise masked."""
        lines = (each for each in self._lines if not self.script.prints_only_versions(each.place))
        return [
            replace(each, text=_VERSION.sub(noise.ANY, each.text, count=1))
            if each.place and self.script.prints_version(each.place)
            else each
            for each in lines
        ]

    @cached_property
    def version_lines(self) -> list[str]:
        """The lines printed by statements such as `print(np.__version__)`, which `output` leaves out."""
        return [each.text for each in self._lines if self.script.prints_only_versions(each.place)]

    @cached_property
    def text(self) -> str:
        """Both streams, less the lines of the script that tracebacks and warnings echo."""
        code = {line.strip() for line in self.script.source.splitlines()}
        logged = (line for step in self.run.steps for line in step.stderr.splitlines() if line.strip() not in code)
        return "\n".join([*(step.stdout for step in self.run.steps), *logged])

    def place_of(self, line: str) -> Place | None:
        """The statement that was running when Python wrote this line to either stream."""
        written = (each for step in self.run.steps for each in (*step.printed_to_stderr, *step.printed_to_stdout))
        return next((self.script.statement(each.place) for each in written if each.place and line in each.text), None)

    def lines_at(self, known: Lines) -> list[str]:
        """What this run prints at the statement that printed `known`."""
        return [each.text for each in self.output if is_at(each, known)]

    @cached_property
    def _lines(self) -> list[Printed]:
        """All of stdout and the script's own lines of stderr, with times and addresses masked."""
        lines: list[Printed] = []
        for step in self.run.steps:
            own = list(self._with_writers(step.stdout, step.printed_to_stdout))
            from_c = bool(_PRINTS_FROM_C.search(self.script.source))
            for each in self._with_writers(step.stderr, step.printed_to_stderr):
                is_own = each.is_direct and "warn" not in self.script.text(each.place)
                own += [each] if is_own or (from_c and not each.place and not is_log(each.text)) else []
            text = noise.masked("\n".join(each.text for each in own), self.run.started, self.run.seconds + 10)
            lines += (replace(each, text=line) for each, line in zip(own, text.split("\n"), strict=False))
        return lines

    def _with_writers(self, stream: str, printed: Iterable[Printed]) -> Iterator[Printed]:
        """Each line of the stream, with the statement that wrote it where `printed` records one."""
        writers: dict[str, deque[Printed]] = {}
        for each in printed:
            for line in each.text.split("\n"):
                writers.setdefault(line, deque()).append(each)
        for line in stream.removesuffix("\n").split("\n") if stream else ():
            writer = waiting.popleft() if (waiting := writers.get(line)) else Printed("")
            place = writer.place and self.script.statement(writer.place)
            text = line if line.isprintable() else printable(line.rstrip("\r").rpartition("\r")[2]).replace("\n", "")
            yield Printed(text, place, writer.is_direct)

    def _normalised(self, failure: Failure, stderr: str) -> Failure:
        """The failure with each place moved to its statement's first line. A crash gets its message from `stderr`."""
        places = tuple(dict.fromkeys(map(self.script.statement, failure.places)))
        return replace(
            failure, places=places, message=fatal_line(stderr) if failure.kind == "crash" else failure.message
        )

    def _printed_tracebacks(self, text: str) -> Iterator[Failure]:
        """The tracebacks in a stream, which may be all that is known of a thread's or a child's exception."""
        for _, found in zip(range(_MOST_TRACEBACKS), _TRACEBACK.finditer(text), strict=False):
            places = own_places(FRAME.findall(found["frames"]), self.script.files)
            # Python prints and ignores an error in a library's clean-up at exit. That is no failure of the script.
            is_ignored = not places and "Exception ignored" in text[max(found.start() - 400, 0) : found.start()]
            if not (found["chained"] or is_ignored):
                yield self._normalised(Failure("exception", found["name"], found["message"] or "", places=places), "")


def is_at(printed: Printed, known: Lines) -> bool:
    """Whether the line comes from the statement of `known`, and from the script itself if `known` requires that."""
    return printed.place == known.place and (printed.is_direct or not known.is_direct)


def steady_output(runs: Sequence[Evidence]) -> list[Printed]:
    """The first run's output, with what the other runs of that build print differently masked."""
    by_place: list[dict[object, list[str]]] = [{} for _ in runs]
    for lines, run in zip(by_place, runs, strict=True):
        for each in run.output:
            lines.setdefault((each.place, each.is_direct), []).append(each.text)
    masked = {}
    for key, first in by_place[0].items():
        others = [lines.get(key, []) for lines in by_place[1:]]
        if all(len(other) == len(first) for other in others):
            masked[key] = deque(map(noise.common, zip(first, *others, strict=True)))
        else:
            shared = set(first).intersection(*others)
            masked[key] = deque(line if line in shared else noise.VARIES for line in first)
    return [replace(each, text=masked[each.place, each.is_direct].popleft()) for each in runs[0].output]
