"""The answer as it stands while an investigation goes on. It looks at finished runs, and starts none."""

import dataclasses
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise

from reprobot.investigate.boundaries import Searched
from reprobot.investigate.case import Case
from reprobot.investigate.checker import Checker, Table
from reprobot.investigate.findings import conclude
from reprobot.investigate.model import Findings, Mode, Note
from reprobot.investigate.modes import Conclusion

_SECONDS_BETWEEN_LOOKS = 1


@contextmanager
def following(case: Case, mode: Mode, on_answer: Callable[[Findings], None]) -> Iterator[None]:
    """During the block, calls `on_answer` with the findings so far whenever there are new runs."""
    has_ended = threading.Event()

    def follow() -> None:
        seen = None
        while not has_ended.wait(_SECONDS_BETWEEN_LOOKS):
            for conclusion in case.conclusions[-1:]:
                if (counts := (case.cells.run_count, len(conclusion.checker.table.boundaries))) != seen:
                    seen = counts
                    on_answer(_findings_so_far(conclusion, mode))

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()


def _findings_so_far(conclusion: Conclusion, mode: Mode) -> Findings:
    tally, table = conclusion.checker.tally, conclusion.checker.table
    rows = {key: cell for key, cell in table.rows.copy().items() if tally(cell).judgement.reason.kind != "out-of-time"}
    # A boundary may have been found before the bug was known to be flaky. It is then searched for again.
    is_flaky = any(tally(cell).is_flaky for cell in rows.values())
    table = Table(rows, table.cross_checks.copy(), {} if is_flaky else table.boundaries.copy())
    checker = dataclasses.replace(conclusion.checker, table=table, may_run=False)
    position = checker.case.versions.position
    searched = conclusion.searched
    boundaries = searched.boundaries or sorted(table.boundaries.values(), key=lambda each: position(each.after))
    notes = (*searched.notes, Note("unfinished"), *(_open_ranges(checker) if mode != "versions" else ()))
    return conclude(dataclasses.replace(conclusion, checker=checker, searched=Searched(tuple(boundaries), notes)), mode)


def _open_ranges(checker: Checker) -> Iterator[Note]:
    """A note for each bad and good release with unsearched releases between them."""
    column = checker.baseline.setup.column
    line = checker.case.versions.line(*(build for build, _ in checker.table.rows if build.kind == "release"))
    marks = {build: checker.mark(cell) for build in line if (cell := checker.table.rows.get((build, column)))}
    for before, after in pairwise(build for build, mark in marks.items() if mark in ("good", "bad")):
        between, ends = line.index(after) - line.index(before) - 1, (before.version, after.version)
        if between and marks[before] != marks[after] and ends not in checker.table.boundaries:
            builds = f"{between.bit_length()} build{'s' if between > 1 else ''}"
            yield Note("open-range", (*(ends if marks[before] == "bad" else ends[::-1]), builds))
