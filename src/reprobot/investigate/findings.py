"""Turns the cells and boundaries of an investigation into Findings."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.catalog.project_urls import release_notes_in, releases_page
from reprobot.investigate.case import Case
from reprobot.investigate.cell import Cell
from reprobot.investigate.checker import Checker
from reprobot.investigate.lab import each
from reprobot.investigate.model import Boundary, Findings, Mode, Note, Row, Status
from reprobot.investigate.modes import Conclusion
from reprobot.investigate.versions import order, parse
from reprobot.report.text.lines import LOG
from reprobot.sandbox.model import Run
from reprobot.text import one_line, printable
from reprobot.verdict.evidence import Evidence
from reprobot.verdict.judge import judge
from reprobot.verdict.model import Reason

_OUTPUT = 3000


def conclude(conclusion: Conclusion, mode: Mode) -> Findings:
    checker, confirmed = conclusion.checker, conclusion.confirmation.cell
    case, baseline = checker.case, checker.baseline
    reported, stand_in = case.reported, case.stand_in_note
    aside = dict.fromkeys(_rows_before_the_feature(conclusion), Note("further-back"))
    table = [cell for cell in dict.fromkeys(checker.table.rows.values()) if cell not in aside]
    rows = sort_rows(case, each(lambda cell: row_of(checker, cell), table))
    others = {cell: note for cell, note in (checker.table.cross_checks | aside).items() if cell not in table}
    checks = each(lambda cell: row_of(checker, cell, others[cell]), others)
    has_row = any(row.version == reported.version for row in rows)
    notes = [*([stand_in] if stand_in and has_row else []), *conclusion.confirmation.notes, *conclusion.searched.notes]
    notes = [*notes, *general_notes(checker, notes)]
    status = "reproduced" if confirmed else _unconfirmed_status(rows, reported)
    own = checker.table.rows.get((reported, baseline.setup.column))
    has_run_on_cpu = any(row.outcome != "untestable" for row in rows)
    wants_gpu = bool(case.report.gpu and has_run_on_cpu) or any(row.reason.kind == "needs-gpu" for row in rows)
    lacks_file = status == "not-runnable" and any(row.reason.kind in ("needs-file", "needs-package") for row in rows)
    findings = Findings(
        package=case.profile.name,
        title=case.profile.title,
        mode=mode,
        reported=reported.version,
        stand_in=stand_in is not None,
        confirmed=confirmed.build.version if confirmed else None,
        status=status,
        latest=case.versions.latest.version,
        release_notes=release_notes(checker) if conclusion.searched.boundaries else None,
        dependencies=(conclusion.blame.dependency,) if conclusion.blame else (),
        results=rows,
        cross_checks=tuple(checks),
        notes=tuple(dict.fromkeys(notes)),
        differences=tuple(_differences(checker, own))[:12] if status in ("not-reproduced", "unjudged") else (),
        obstacles=baseline.program.obstacles if lacks_file else (),
        needs_gpu=not confirmed and wants_gpu and not any(row.device == "gpu" and row.runs for row in rows),
        program=baseline.program,
        oracle=baseline.oracle,
        setup=baseline.setup,
        agreed=conclusion.confirmation.agreed,
        sandbox=case.lab.sandbox.name,
        options=case.options,
        scripted=case.report.scripted,
        downloads=case.cells.downloads.files,
        good_python=next((note.values[-1] for note in notes if note.kind == "both-pass"), None),
        latest_good_python=next((note.values[1] for note in notes if note.kind == "passes-on-newest-python"), None),
    )
    return with_boundaries(findings, conclusion.searched.boundaries)


def general_notes(checker: Checker, known: Sequence[Note]) -> Iterator[Note]:
    """Notes on added packages, missing nightlies and a spent budget, unless `known` covers them."""
    case = checker.case
    asked = {*checker.baseline.program.requirements, *case.options.requirements}
    added = {name for cell in checker.table.rows.values() for name in cell.recipe.requirements} - asked
    yield from (Note("also-installed", (name,)) for name in sorted(added))
    if case.versions.has_lost_nightlies:
        yield Note("no-nightly")
    if case.cells.is_out_of_time and not any(note.kind == "not-searched" for note in known):
        yield Note("out-of-time", (str(case.minutes),))


def release_notes(checker: Checker) -> str | None:
    """The address of the release notes, from the newest release that was run, since addresses change."""
    cells = (cell for cell in checker.table.rows.values() if cell.metadata and cell.build.kind == "release")
    newest = max(cells, key=lambda cell: order(cell.build), default=None)
    return (newest and release_notes_in(newest.metadata)) or releases_page(checker.case.profile.building.repository)


def with_boundaries(findings: Findings, added: Sequence[Boundary]) -> Findings:
    """Adds boundaries, and sets `last_good`, `first_bad` and `first_fixed`, which name final releases only."""
    boundaries = (*findings.boundaries, *added)
    # A quick run has not looked at the releases in a range, so it does not know the first or the last.
    searched = [each for each in boundaries if not (findings.options.quick and each.hidden)]
    came = next(
        (each for each in searched if (each.kind, each.good_side) == ("regression", "right") or each.is_new_feature),
        None,
    )
    went = next((each for each in searched if each.kind == "fix" and each.good_side == "right"), None)
    finals = {row.version for row in findings.results if row.kind == "release"}
    ends = {
        "last_good": came.before if came and came.kind == "regression" else None,
        "first_bad": came.after if came else None,
        "first_fixed": went.after if went else None,
    }
    dependencies = [*findings.dependencies, *(each.dependency for each in added if each.dependency)]
    return replace(
        findings,
        boundaries=boundaries,
        dependencies=tuple(dict.fromkeys(dependencies)),
        **{name: version if version in finals else None for name, version in ends.items()},
    )


def sort_rows(case: Case, rows: Sequence[Row]) -> tuple[Row, ...]:
    def place(row: Row) -> tuple[object, ...]:
        return row.kind == "local", case.versions.position(row.version), row.device, row.backend or ""

    return tuple(sorted(rows, key=place))


def row_of(checker: Checker, cell: Cell, note: Note | None = None) -> Row:
    # A pass from before the bug was known to be flaky needs more runs.
    has_enough = checker.sample(cell) is not None
    counted, recipe = checker.tally(cell), cell.recipe
    outcome, reason = counted.judgement.outcome, counted.judgement.reason
    if outcome == "passes" and not has_enough:
        outcome, reason = "untestable", Reason("too-few-runs")
    run = _run_to_show(checker, cell)
    return Row(
        version=recipe.build.version,
        python=recipe.python or None,
        device=recipe.device,
        outcome=outcome,
        reason=replace(reason, quote=one_line(reason.quote, 300)),
        kind=recipe.build.kind,
        distribution=cell.lock.distribution if cell.lock else recipe.build.distribution,
        backend=recipe.backend,
        yanked=recipe.build.yanked,
        runs=counted.runs if cell.plain else 0,
        hits=counted.hits,
        note=note and replace(note, values=tuple(one_line(value, 300) for value in note.values)),
        output=_end_of_output(run, partial(_is_start_up_noise, checker)) if run else "",
        packages=cell.packages,
        seconds=round(run.seconds, 2) if run else 0,
        memory_mb=max((step.memory_mb for step in run.steps), default=0) if run else 0,
    )


def _rows_before_the_feature(conclusion: Conclusion) -> Iterator[Cell]:
    """The unusable releases from before the feature arrived. They become cross-checks, to keep the table short."""
    checker = conclusion.checker
    position = checker.case.versions.position
    edges = [position(each.before) for each in conclusion.searched.boundaries if each.kind == "arrival"]
    for cell in checker.table.rows.values():
        is_before = cell.build.kind != "local" and any(position(cell.build.version) < edge for edge in edges)
        if is_before and checker.tally(cell).mark() == "neither":
            yield cell


def _run_to_show(checker: Checker, cell: Cell) -> Run | None:
    """The run whose output the row shows: one that reproduces, else one that failed, else the first."""

    def rank(run: Evidence) -> tuple[bool, bool]:
        judgement = judge(checker.baseline.oracle, run)
        return not (judgement and judgement.outcome == "reproduces"), run.run.succeeded

    return min(dict.fromkeys(cell.plain), key=rank).run if cell.plain else cell.control


def _is_start_up_noise(checker: Checker, line: str) -> bool:
    """Whether every healthy run prints such a line. In a report about a log line, none counts as that."""
    symptom, log = checker.baseline.oracle.symptom, LOG.match(line)
    is_usual = (log and "I" in log.groups()) or any(each in line for each in checker.case.profile.reading.noise)
    return bool(is_usual) and not (symptom and symptom.kind in ("warning", "text"))


def _end_of_output(run: Run, is_noise: Callable[[str], bool]) -> str:
    streams = [printable(text[-_OUTPUT:]).strip("\n") for step in run.steps for text in (step.stdout, step.stderr)]
    lines = "\n".join(filter(None, streams)).split("\n")
    text = "\n".join(line for line in lines if not is_noise(line))
    return text if len(text) < _OUTPUT else "…\n" + text[-_OUTPUT:].partition("\n")[2]


def _unconfirmed_status(rows: Sequence[Row], reported: Build) -> Status:
    """The status of a report that was not reproduced. It is `not-reproduced` only if the reported release passes."""
    own = [row for row in rows if row.version == reported.version]
    tested = [row for row in own or rows if row.outcome != "untestable"]
    if not tested:
        return "not-runnable"
    if not (own and all(row.mark == "good" for row in tested)):
        return "unjudged"
    # A pass on the CPU says nothing of a GPU that was asked for and never reached.
    return "not-reproduced" if {row.device for row in tested} == {row.device for row in own} else "not-runnable"


def _differences(checker: Checker, cell: Cell | None) -> Iterator[Note]:
    """Notes on how the run differs from the reporter's set-up."""
    report = checker.case.report
    if report.os and report.os != "Linux":
        yield Note("other-system", (report.os,))
    if report.gpu and not any(each.recipe.device == "gpu" and each.plain for each in checker.table.rows.values()):
        yield Note("no-gpu", (one_line(report.gpu, 60),))
    if cell and report.python and cell.recipe.python and cell.recipe.python != report.python:
        yield Note("other-reported-python", (report.python, cell.build.version, cell.recipe.python))
    packages = cell.packages if cell else {}
    for name, version in report.pins.items():
        if name in packages and parse(packages[name]) != parse(version):
            yield Note("other-pin", (name, version, packages[name]))
    if cell and checker.baseline.program.repairs:
        yield Note("edited")
