"""Finds the run that shows what the report describes. Every other run is then compared with that one."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.environment.model import Recipe
from reprobot.investigate.cells import Cell
from reprobot.investigate.inquiry import Column, Inquiry
from reprobot.investigate.lab import each
from reprobot.investigate.versions import end_of, parse
from reprobot.report.model import Program, Symptom
from reprobot.verdict.criteria import duration, last_step, signature_of
from reprobot.verdict.judge import judge
from reprobot.verdict.outputs import count_lines, same_output
from reprobot.verdict.symptoms import bare

_RETRY_SECONDS = 10
_OUR_FAULT = ("NameError", "SyntaxError", "IndentationError", "TabError")


def reporters_recipe(inquiry: Inquiry, build: Build, column: Column | None = None) -> Recipe:
    """The build as the reporter had it: their pins, and the dependencies of the report's day."""
    recipe, day = inquiry.recipe(build, column), inquiry.options.date
    is_later = day and build.uploaded and end_of(day) > build.uploaded + timedelta(days=2)
    pins = tuple(sorted(inquiry.report.pins.items()))
    return replace(recipe, as_of=end_of(day) if day and is_later else None, pins=pins)


def try_programs(inquiry: Inquiry, build: Build, programs: Sequence[Program], *, is_reported: bool) -> Cell | None:
    """Keep the first program and column that show the symptom on `build`; with none, the likeliest."""
    first: dict[tuple[Build, Column], Cell] = {}
    criteria = inquiry.criteria
    for program in programs:
        inquiry.criteria = replace(criteria, program=program, symptom=program.symptom or inquiry.report.symptom)
        tried = {}
        for column in inquiry.columns:
            recipe = reporters_recipe(inquiry, build, column) if is_reported else inquiry.recipe(build, column)
            cell = tried[build, column] = inquiry.usable(recipe)
            if is_reported:
                adopt_failure(inquiry, cell)
            if inquiry.tally(cell).hits:
                inquiry.table.update(tried)
                inquiry.column = column
                return cell
        first = first or tried
    inquiry.criteria = criteria
    inquiry.table.update(first)
    return None


def adopt_failure(inquiry: Inquiry, cell: Cell) -> None:
    """A script that someone hands over with no symptom is about the way it fails."""
    criteria = inquiry.criteria
    if criteria.kind or not inquiry.report.scripted or inquiry.tally(cell).judgement.outcome != "other-failure":
        return
    step = last_step(cell.runs[0])
    if step.signal:
        symptom = Symptom("crash", signal=step.signal)
    elif step.raised and bare(step.raised.exception) not in _OUR_FAULT:
        symptom = Symptom("exception", step.raised.exception, step.raised.message[:2000], line=step.line)
    else:
        return
    inquiry.criteria = replace(criteria, symptom=symptom)
    inquiry.notes.append(f"No symptom was given, so the script's failure on {cell.build.version} was taken as the bug.")


def try_harder(inquiry: Inquiry, reported: Build) -> Cell | None:
    """Before saying "not reproduced": other dependencies, the full build, more runs, and other releases."""
    first = inquiry.row(reported)
    outcome = inquiry.tally(first).judgement.outcome
    if outcome == "unjudged":
        return _contrast(inquiry, first)
    if outcome == "untestable" and first.runs:
        return None
    for recipe, note in _other_recipes(inquiry, first):
        if inquiry.check(recipe, note) == "bad":
            inquiry.checks[first] = "as first tried"
            inquiry.notes.append(f"{reported.version} reproduces only {note}.")
            cell = inquiry.table[reported, inquiry.column] = inquiry.cell(recipe)
            inquiry.light = recipe.light
            return cell
    if outcome == "passes":
        inquiry.sample(first, least=max(3, min(10, int(_RETRY_SECONDS / (duration(first.runs[0]) + 0.5)))))
        if inquiry.tally(first).hits:
            return first
    inquiry.criteria = replace(inquiry.criteria, strict=True)
    return next(
        (cell for cell in each(inquiry.row, _other_builds(inquiry, reported)) if inquiry.tally(cell).hits), None
    )


def anchor(inquiry: Inquiry, cell: Cell) -> None:
    """From here on, judge by this cell's run, and keep to its Python."""
    shown = (run for run in cell.runs if judge(run, inquiry.criteria).outcome == "reproduces")
    signature = signature_of(next(shown, cell.runs[0]), inquiry.criteria)
    inquiry.criteria = replace(inquiry.criteria, signature=signature, strict=False)
    inquiry.python = cell.recipe.python


def is_steady(inquiry: Inquiry, cell: Cell) -> bool:
    """Whether the cell prints something, and the same each time."""
    inquiry.sample(cell, least=2)
    first, *others = map(inquiry.criteria.output, cell.runs)
    return bool(first.strip()) and all(same_output(first, other) for other in others)


def _other_recipes(inquiry: Inquiry, first: Cell) -> Iterator[tuple[Recipe, str]]:
    if not first.lock:
        return
    recipe = first.recipe
    yield replace(recipe, as_of=None, pins=()), "with the dependencies of its release date"
    if inquiry.options.date is None:
        today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        yield replace(recipe, as_of=today), "with today's dependencies"
    if first.lock.distribution != recipe.build.distribution:
        yield replace(recipe, light=False), f"as {recipe.build.distribution}, not {first.lock.distribution}"


def _other_builds(inquiry: Inquiry, reported: Build) -> list[Build]:
    versions, report, day = inquiry.versions, inquiry.report, inquiry.options.date
    named = [] if inquiry.options.reported else list(report.versions[:3])
    version = parse(named[0]) if named else None
    # "2.8" can mean any patch release, and no version at all means whatever was current.
    meant = versions.newest_on(day, version.release if version else ()) if not inquiry.options.reported else None
    builds = [*map(versions.find, named), meant, *versions.neighbours(reported), versions.latest]
    return [build for build in dict.fromkeys([*builds, versions.find("nightly")]) if build and build != reported]


def _contrast(inquiry: Inquiry, first: Cell) -> Cell | None:
    """The report gives only the right output. If another release prints just that, this one's output is the bug."""
    symptom, versions = inquiry.criteria.symptom, inquiry.versions
    if not (symptom and symptom.expected and is_steady(inquiry, first)):
        return None
    output = inquiry.criteria.output(first.runs[0])
    others = [*map(versions.find, inquiry.report.working_versions[:2]), versions.latest]
    for cell in each(inquiry.row, [build for build in others if build and build != first.build]):
        right = inquiry.criteria.output(cell.runs[0]) if cell.runs and cell.runs[0].succeeded else ""
        if count_lines(symptom.expected, right) > count_lines(symptom.expected, output):
            right_lines = set(right.splitlines())
            wrong = [line for line in output.splitlines() if line not in right_lines]
            if wrong and len(wrong) <= 40:
                inquiry.criteria = replace(inquiry.criteria, symptom=replace(symptom, actual="\n".join(wrong)))
                inquiry.notes.append(
                    f"The report gives only the expected output. {cell.build.version} prints it, "
                    f"so what {first.build.version} prints in its place was taken as the bug."
                )
                return first
    return None
