"""An inquiry's cells to Findings."""

from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.investigate.cells import Cell
from reprobot.investigate.inquiry import Inquiry
from reprobot.investigate.model import Boundary, Findings, Row
from reprobot.investigate.modes import Answer
from reprobot.investigate.versions import parse
from reprobot.sandbox.model import Run
from reprobot.text import one_line, printable
from reprobot.verdict.judge import judge

_OUTPUT = 3000


def conclude(inquiry: Inquiry, mode: Literal["run", "bisect", "versions"], reported: Build, answer: Answer) -> Findings:
    _set_aside_soundings(inquiry, answer)
    table = list(dict.fromkeys(inquiry.table.values()))
    rows = sort_rows([row_of(inquiry, cell) for cell in table])
    checks = [row_of(inquiry, cell, note) for cell, note in inquiry.checks.items() if cell not in table]
    confirmed, status = answer.confirmed, _status(inquiry, reported, answer, rows)
    if inquiry.is_out_of_time and not any("time budget" in note for note in inquiry.notes):
        inquiry.notes.append(f"The time budget of {inquiry.minutes} minutes ran out, so some checks were not made.")
    is_missed = status in ("not-reproduced", "unjudged")
    wants_gpu = bool(inquiry.report.gpu) or any(row.detail == "needs a GPU" for row in rows)
    signature = inquiry.criteria.signature
    findings = Findings(
        package=inquiry.profile.name,
        title=inquiry.profile.title,
        mode=mode,
        reported=reported.version,
        confirmed=confirmed.build.version if confirmed else None,
        status=status,
        latest=inquiry.versions.latest.version,
        dependencies=(answer.dependency,) if answer.dependency else (),
        results=rows,
        cross_checks=tuple(checks),
        notes=tuple(dict.fromkeys(inquiry.notes)),
        differences=_differences(inquiry, reported) if is_missed else (),
        needs_gpu=is_missed and wants_gpu and not any(row.device == "gpu" and row.runs for row in rows),
        program=inquiry.criteria.program,
        symptom=inquiry.criteria.symptom,
        matched=_matched(inquiry, confirmed) if confirmed else "",
        signature=replace(signature, output=signature.output[-_OUTPUT:]) if signature and confirmed else None,
        sandbox=inquiry.lab.sandbox.name,
        options=inquiry.options,
        scripted=inquiry.report.scripted,
        light=inquiry.light,
        good_python=inquiry.good_python,
        latest_good_python=inquiry.latest_good_python,
    )
    return with_boundaries(findings, answer.boundaries)


def _set_aside_soundings(inquiry: Inquiry, answer: Answer) -> None:
    """Releases from long before the feature were run only to rule out a good one, and would crowd the table."""
    edges = [parse(boundary.before) for boundary in answer.boundaries if boundary.kind == "arrival"]
    for key, cell in list(inquiry.table.items()):
        version = parse(cell.build.version)
        if any(edge and version and version < edge for edge in edges) and inquiry.mark(cell) == "neither":
            inquiry.checks[inquiry.table.pop(key)] = "further back"


def with_boundaries(findings: Findings, added: Sequence[Boundary]) -> Findings:
    """Add boundaries, and fill the fields that sum them up. Those fields name final releases only."""
    boundaries = (*findings.boundaries, *added)
    came = next((each for each in boundaries if each.kind == "regression" or each.is_new_feature), None)
    went = next((each for each in boundaries if each.kind == "fix"), None)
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


def sort_rows(rows: Sequence[Row]) -> tuple[Row, ...]:
    def place(row: Row) -> tuple[object, ...]:
        version = parse(row.version)
        return row.kind == "local", version is None, version or row.version, row.device, row.backend or ""

    return tuple(sorted(rows, key=place))


def row_of(inquiry: Inquiry, cell: Cell, note: str = "") -> Row:
    # A pass from before the bug was known to be flaky needs more runs.
    has_enough = inquiry.sample(cell) is not None
    counted, recipe = inquiry.tally(cell), cell.recipe
    outcome, detail = counted.judgement.outcome, counted.judgement.detail
    if outcome == "passes" and not has_enough:
        outcome, detail = "untestable", "too few runs to rule out a flaky bug"
    return Row(
        version=recipe.build.version,
        python=recipe.python or None,
        device=recipe.device,
        outcome=outcome,
        detail=one_line(detail, 300),
        kind=recipe.build.kind,
        distribution=cell.lock.distribution if cell.lock else recipe.build.distribution,
        backend=recipe.backend,
        yanked=recipe.build.yanked,
        runs=len(cell.runs),
        hits=counted.hits,
        note=one_line(note, 300),
        output=_output(inquiry, cell),
        packages=cell.packages,
    )


def _output(inquiry: Inquiry, cell: Cell) -> str:
    """The end of the most telling run."""
    control = cell.unavailable.control if cell.unavailable else None
    runs: list[Run] = cell.runs or ([control] if control else [])
    if not runs:
        return ""
    run = min(runs, key=lambda each: (judge(each, inquiry.criteria).outcome != "reproduces", each.succeeded))
    streams = [printable(text[-_OUTPUT:]).strip("\n") for step in run.steps for text in (step.stdout, step.stderr)]
    text = "\n".join(filter(None, streams))
    return text if len(text) < _OUTPUT else "…\n" + text[-_OUTPUT:].partition("\n")[2]


def _matched(inquiry: Inquiry, confirmed: Cell) -> str:
    """What agreed with the report itself, not with the signature taken from this very run."""
    criteria = replace(inquiry.criteria, signature=None)
    return next(filter(None, (judge(run, criteria).matched for run in confirmed.runs)), "")


def _status(
    inquiry: Inquiry, reported: Build, answer: Answer, rows: Sequence[Row]
) -> Literal["reproduced", "not-reproduced", "unjudged", "not-runnable"]:
    if answer.confirmed:
        return "reproduced"
    own = [row for row in rows if row.version == reported.version] or rows
    if any(row.outcome == "unjudged" for row in own):
        return "unjudged"
    lacks = all(row.outcome == "untestable" and row.detail.startswith("needs ") for row in rows)
    return "not-runnable" if lacks and not any("GPU" in row.detail for row in rows) else "not-reproduced"


def _differences(inquiry: Inquiry, reported: Build) -> tuple[str, ...]:
    report, found = inquiry.report, []
    if report.os not in (None, "Linux"):
        found.append(f"The reporter is on {report.os}; these runs were on Linux.")
    if report.gpu and not any(cell.recipe.device == "gpu" and cell.runs for cell in inquiry.table.values()):
        found.append(f"The reporter has a GPU ({one_line(report.gpu, 60)}); these runs used the CPU.")
    cell = inquiry.table.get((reported, inquiry.column))
    if cell and report.python and cell.recipe.python and cell.recipe.python != report.python:
        found.append(f"The reporter has Python {report.python}; {reported.version} ran on {cell.recipe.python}.")
    packages = cell.packages if cell else {}
    for name, version in report.pins.items():
        if name in packages and parse(packages[name]) != parse(version):
            found.append(f"The reporter has {name} {version}; the run had {packages[name]}.")
    if cell and cell.program.repairs:
        found.append("The script was edited to make it run; the edits are listed below.")
    return tuple(found[:12])
