"""Shrinks a script while it still shows the bug, and still passes where it did."""

import ast
import dataclasses
import json
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from reprobot.environment.jobs import step_names, steps
from reprobot.formatting import formatted
from reprobot.investigate.cell import Cell
from reprobot.investigate.checker import Checker, Table
from reprobot.investigate.entry import case_for
from reprobot.investigate.known_bug import KnownBug, known_bug
from reprobot.investigate.lab import Lab, each
from reprobot.investigate.model import Baseline, Reduction, Request
from reprobot.report.model import Step
from reprobot.report.syntax import imported_modules
from reprobot.shrink.drafts import lines_of_code, rewritten, trees_of
from reprobot.shrink.edits import Edit, Editor
from reprobot.shrink.inside import trials
from reprobot.verdict.model import Oracle
from reprobot.verdict.noise import ANY, VARIES
from reprobot.verdict.oracle import with_right_output
from reprobot.verdict.script import Script

MINUTES = 5
_MOST_SIGNS = 30
_SHARE_FOR_THE_SEARCH = 0.4
_SHARE_TO_SPEND = 0.93
"""A run that has started is not stopped, so the last one needs room."""


def reduce(request: Request, lab: Lab) -> Reduction:
    minutes = request.options.budget or MINUTES
    started = time.monotonic()
    with case_for(replace(request, options=replace(request.options, budget=minutes)), lab) as case:
        case.cells.time_budget.allow(60 * minutes * _SHARE_FOR_THE_SEARCH)
        bug = known_bug(case, request.previous)
        case.cells.time_budget.allow(60 * minutes * _SHARE_TO_SPEND - (time.monotonic() - started))
        reducer = _Reducer(guarded := _with_a_contrast(bug))
        is_finished = reducer.run()
    before, after = (lines_of_code(each.program) for each in (bug.checker.baseline, reducer.best))
    good = tuple(cell.build.version for cell in bug.good)
    differs = next((cell.build.version for cell in guarded.good if not good), None)
    return Reduction(reducer.best.program, before, after, bug.bad.build.version, good, differs, is_finished)


class _Reducer:
    """Each round, a warm process proposes edits, and clean runs confirm them."""

    def __init__(self, bug: KnownBug) -> None:
        self.best = bug.checker.baseline
        """Clean runs have confirmed it."""
        self._bug, self._case = bug, bug.checker.case
        self._marks = {bug.bad: "bad", **dict.fromkeys(bug.good, "good"), **dict.fromkeys(_outermost_bad(bug), "bad")}
        """The cells in which every edit is tried, and the mark that each must keep."""
        self._refuted: set[str] = set()
        self._seconds = max(run.run.seconds for cell in self._marks for run in cell.plain) + 1

    def run(self) -> bool:
        """Shrinks `best` until no edit helps. Returns False if the time ran out first."""
        while True:
            has_changed = False
            for kind in ("statements", "parts"):
                draft = rewritten(self.best, steps(self.best.program)[0])
                edits = [edit for edit in self._edits(draft, kind) if edit.key not in self._refuted]
                kept, is_whole = self._proposed(draft, edits)
                has_changed |= self._confirm(draft, kept)
                if self._case.cells.is_out_of_time or not (is_whole or kept):
                    return False
            if not has_changed:
                return True

    def _edits(self, draft: Baseline, kind: str) -> Iterator[Edit]:
        """The edits to try: removals of whole "statements", or of "parts" such as arguments."""
        files, oracle = steps(draft.program)[0], draft.oracle
        failure = oracle.failure
        places = [*oracle.places, *(failure.places[-1:] if failure else ()), *(each.place for each in oracle.wrong)]
        may_change_meaning = self._bug.good or _is_an_error(oracle, Script(draft.program))
        if failure is None and not oracle.wrong and may_change_meaning:
            # Where no line is to blame, the oracle names them all.
            places = places[-1:]
        for name, tree in reversed(trees_of(files).items()):
            editor = Editor(name, files[name], tree, {place.line for place in places if place and place.file == name})
            if kind == "statements":
                yield from editor.unrelated_statements()
                yield from editor.statements() if may_change_meaning else ()
            else:
                yield from editor.literals()
                yield from editor.parts() if may_change_meaning else ()

    def _proposed(self, draft: Baseline, edits: Sequence[Edit]) -> tuple[Sequence[Edit], bool]:
        """The edits that keep each build's result in rough trials, and whether there was time to try them all."""
        is_whole, cells = True, list(self._marks)
        for number, cell in enumerate(cells):
            # Later builds try only what the first has kept. The last share is for the clean runs.
            seconds = (self._case.cells.time_budget.seconds_left - 3 * self._seconds) / (
                1 + 0.3 * (len(cells) - number)
            )
            if edits and seconds < self._seconds:
                return edits if number else [], False
            if edits:
                edits, is_finished = self._trials(draft, edits, cell, seconds)
                is_whole &= is_finished
        return edits, is_whole

    def _trials(self, draft: Baseline, edits: Sequence[Edit], cell: Cell, seconds: float) -> tuple[list[Edit], bool]:
        """Tries the edits in one warm process. Gives those that keep the cell's result, and whether all were tried."""
        files, commands = steps(draft.program)
        healthy = max((run.run.seconds for each in self._bug.good for run in each.plain), default=2)
        plan = {
            "files": files,
            "commands": commands,
            "imports": _leading_imports(files, step_names(draft.program)),
            "edits": msgspec.to_builtins(edits),
            "signs": _patterns_to_keep(self._bug.checker.baseline.oracle, cell),
            "seconds": seconds - self._seconds,
            "trial_seconds": round(3 + 3 * (healthy if draft.oracle.is_hang else self._seconds)),
        }
        inside = {"trials.py": Path(trials.__file__).read_text(), "trials.json": json.dumps(plan)}
        # Without its variable, nothing observes the trials.
        program = replace(draft.program, steps=(Step("shell", "env -u PYTHONPATH python trials.py"),), files=inside)
        warm = self._case.cells.get(cell.recipe, program)
        self._case.cells.fill(warm, 1, replace(self._case.limits(), seconds=round(seconds) + 1), lambda _: True)
        printed = "".join(run.run.last_step.stdout for run in warm.plain).splitlines()
        kept = set(printed)
        return [edit for number, edit in enumerate(edits) if f"kept {number}" in kept], "finished" in kept

    def _confirm(self, draft: Baseline, edits: Sequence[Edit]) -> bool:
        """Finds the longest prefix of `edits` that keeps each build's result in ordinary runs, and makes it `best`.

        The edit after that prefix is not proposed again. Returns whether any edits were given.
        """
        holds, fails, count = 0, len(edits) + 1, len(edits)
        while fails - holds > 1 and not self._case.cells.is_out_of_time:
            if smaller := self._checked(draft, edits[:count]):
                self.best, holds = smaller, count
                self._case.lab.progress(f"down to {lines_of_code(smaller.program)} lines")
            else:
                fails = count
            count = (holds + fails) // 2
        self._refuted.update(edit.key for edit in edits[holds : holds + 1])
        return bool(edits)

    def _checked(self, draft: Baseline, edits: Sequence[Edit]) -> Baseline | None:
        """The edited baseline, if clean runs show that it is still bad and good on the same builds."""
        files = trials.applied(steps(draft.program)[0], [span for edit in edits for span in edit.spans])
        if files is None or trees_of(files).keys() != trees_of(steps(draft.program)[0]).keys():
            return None
        smaller = rewritten(draft, files, formatted)
        # A flaky bug needs as many runs as it did.
        counted = self._bug.checker.tally(self._bug.bad)
        checker = Checker(self._case, replace(smaller, hits=counted.hits, runs=counted.runs), Table())
        marks = each(lambda cell: checker.mark(checker.cell(cell.recipe)), self._marks)
        return smaller if marks == list(self._marks.values()) else None


def _outermost_bad(bug: KnownBug) -> list[Cell]:
    """The oldest and the newest release that were seen to have the bug, so that no edit moves its boundaries.

    A hang or a flaky bug gets none, since each of their runs would take too much of the budget.
    """
    checker = bug.checker
    if checker.baseline.oracle.is_hang or checker.tally(bug.bad).is_flaky:
        return []
    versions = [row.version for row in bug.findings.results if row.kind == "release" and row.outcome == "reproduces"]
    others = {*versions[:1], *versions[-1:]} - {bug.bad.build.version}
    cells = each(checker.row, filter(None, map(checker.case.versions.find, sorted(others))))
    return [cell for cell in cells if checker.mark(cell) == "bad"]


def _is_an_error(oracle: Oracle, script: Script) -> bool:
    """Whether the symptom is an error message or a crash, which shows the bug without a good build to compare.

    A wrong value does not. If the bug is that an argument has no effect, removing it keeps the value and makes it
    right.
    """
    if oracle.failure:
        return oracle.failure.kind != "exit" and not script.is_check(oracle.failure.place)
    if oracle.wrong:
        return all(script.is_in_a_handler(each.place) for each in oracle.wrong)
    return oracle.symptom is not None and bool(oracle.symptom.message)


def _with_a_contrast(bug: KnownBug) -> KnownBug:
    """If no build passes, takes one that prints something else as the good build, so that edits must keep that too."""
    checker = bug.checker
    changed = [cell for cell in checker.table.rows.values() if checker.tally(cell).judgement.change == "output"]
    if bug.good or not changed:
        return bug
    # The release in which the output changed tells more than a later one, which may differ for other reasons too.
    sides = {side for boundary in bug.findings.boundaries for side in (boundary.before, boundary.after)}
    changed.sort(key=lambda cell: cell.build.version not in sides)
    checker.sample(changed[0], least=2)
    oracle = with_right_output(checker.baseline.oracle, changed[0].runs)
    checker = dataclasses.replace(checker, baseline=replace(checker.baseline, oracle=oracle))
    return dataclasses.replace(bug, checker=checker, good=(changed[0],)) if checker.mark(changed[0]) == "good" else bug


def _leading_imports(files: dict[str, str], scripts: Sequence[str]) -> str:
    """The first script's imports, with the variables that it sets for them, but not its own modules."""
    tree = trees_of(files).get(scripts[0])
    own = {name.partition("/")[0].removesuffix(".py") for name in files}
    lines = []
    for node in tree.body if tree else ():
        is_import = isinstance(node, ast.Import | ast.ImportFrom)
        modules = {name.partition(".")[0] for name in imported_modules(ast.Module([node], []))} if is_import else set()
        if (is_import and not modules & own) or ast.unparse(node).startswith("os.environ"):
            lines.append(ast.unparse(node))
    return "\n".join(lines)


def _patterns_to_keep(oracle: Oracle, cell: Cell) -> list[str]:
    """Patterns for what a trial must still print. Those that the unedited script does not print are ignored."""
    run, failure = cell.plain[0], oracle.failure
    printed = [re.escape(line) for known in oracle.wrong for line in run.lines_at(known) if line]
    told = [failure.bare_name, failure.message] if failure else [oracle.symptom.message] if oracle.symptom else []
    # Word by word, since counters, sizes and a framework's wrapping may stand between them.
    loose = re.findall(r"[^\W\d]{3,}", " ".join(told))[:_MOST_SIGNS]
    return [re.sub(f"[{ANY}{VARIES}]", ".*", sign) for sign in printed[:_MOST_SIGNS]] + loose
