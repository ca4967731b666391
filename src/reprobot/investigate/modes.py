"""The three questions: how did this bug come and go, what changed in this range, and what do these versions do."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from reprobot.catalog.model import Build
from reprobot.errors import UsageError
from reprobot.investigate.boundaries import find_boundaries, observe_later, reporters_dependency, settle
from reprobot.investigate.causes import on_newest_python
from reprobot.investigate.cells import Cell
from reprobot.investigate.confirm import adopt_failure, anchor, is_steady, reporters_recipe, try_harder, try_programs
from reprobot.investigate.inquiry import Column, Inquiry
from reprobot.investigate.lab import each, together
from reprobot.investigate.model import Boundary, Dependency
from reprobot.investigate.narrow import narrow
from reprobot.investigate.versions import order
from reprobot.report.model import Program
from reprobot.verdict.history import Change, History, look_back
from reprobot.verdict.search import search


@dataclass
class Answer:
    confirmed: Cell | None = None
    boundaries: list[Boundary] = field(default_factory=list)
    dependency: Dependency | None = None
    """The one that makes the reported release fail, where it passes with those of its own date."""


def whole_history(inquiry: Inquiry, reported: Build, programs: Sequence[Program], *, deep: bool) -> Answer:
    confirmed = try_programs(inquiry, reported, programs, is_reported=True) or try_harder(inquiry, reported)
    if confirmed is None:
        return _unconfirmed(inquiry, reported, deep=deep)
    anchor(inquiry, confirmed)
    is_hang = inquiry.criteria.kind == "hang"
    together(
        lambda: inquiry.sample(confirmed, least=1 if is_hang else 3), partial(inquiry.row, inquiry.versions.latest)
    )
    by_dependency, blame = reporters_dependency(inquiry, confirmed)
    answer = Answer(confirmed, dependency=blame.dependency if blame else None)

    def search_releases() -> None:
        # With a dependency older than any release would get, other releases pass for that reason alone.
        if not by_dependency or inquiry.floor:
            start = _final_start(inquiry, confirmed.build)
            answer.boundaries = find_boundaries(inquiry, start, back=not by_dependency, deep=deep)

    together(search_releases, partial(_newest, inquiry), partial(on_newest_python, inquiry))
    if deep:
        answer.boundaries += _since_latest(inquiry)
    if deep and blame:
        version, python = confirmed.build.version, confirmed.recipe.python
        if days := narrow(inquiry, confirmed, confirmed, blame):
            answer.boundaries.append(Boundary("change", version, version, (), python, "right", blame.dependency, days))
    return answer


def one_range(inquiry: Inquiry, reported: Build, programs: Sequence[Program], span: str) -> Answer:
    line = inquiry.versions.span(span)
    if len(line) < 2:
        raise UsageError(f"Both ends of {span} are {line[0].version}, so there is nothing to bisect.")
    ends = [line[0], line[-1]]
    confirmed = _run_all(inquiry, ends, reported, programs)
    first, last = cells = [inquiry.row(build) for build in ends]
    if confirmed is None and sum(bool(cell.runs) and cell.runs[0].succeeded for cell in cells) == 1:
        for cell in cells:
            adopt_failure(inquiry, cell)
        confirmed = _first_hit(inquiry, cells)
    if confirmed:
        anchor(inquiry, confirmed)
        inquiry.sample(confirmed, confirm=True)
    elif inquiry.tally(first).judgement.outcome == "unjudged" and is_steady(inquiry, first):
        anchor(inquiry, first)
    marks = [inquiry.mark(first), inquiry.mark(last)]
    if marks.count("bad") != 1:
        return Answer(confirmed)
    if marks[0] == "bad":
        found = search(line, partial(observe_later, inquiry), walk=False, is_cheap=inquiry.is_cheap)
        changes = (Change("fix", found.near, found.far, found.between),) if found.far else ()
        history = History(changes, left=() if found.finished else found.between)
    else:
        history = look_back(line, inquiry.observe, inquiry.is_cheap, walk=False)
    return Answer(confirmed, settle(inquiry, history, deep=True))


def just_these(inquiry: Inquiry, reported: Build, programs: Sequence[Program], listed: str) -> Answer:
    return Answer(_run_all(inquiry, inquiry.versions.listed(listed), reported, programs))


def fill_columns(inquiry: Inquiry, builds: Sequence[Build]) -> None:
    each(lambda key: inquiry.row(*key), [(build, column) for build in builds for column in inquiry.columns])


def _run_all(inquiry: Inquiry, builds: list[Build], reported: Build, programs: Sequence[Program]) -> Cell | None:
    """Run each build in each column. The one closest to the report that shows the symptom sets the standard."""
    nearest = sorted(builds, key=lambda build: (order(build) < order(reported), build != reported))
    if len(programs) > 1 or inquiry.criteria.kind == "hang":
        for build in nearest[:2]:
            if cell := try_programs(inquiry, build, programs, is_reported=build == reported):
                anchor(inquiry, cell)
                break
        inquiry.table = {key: cell for key, cell in inquiry.table.items() if cell.program is inquiry.criteria.program}

    def run(key: tuple[Build, Column]) -> None:
        if key[0] == reported and key not in inquiry.table:
            inquiry.table[key] = inquiry.usable(reporters_recipe(inquiry, *key))
            adopt_failure(inquiry, inquiry.table[key])
        inquiry.row(*key)

    keys = [(build, column) for build in nearest for column in inquiry.columns]
    # The newest builds are the largest, and starting with them leaves no core idle at the end.
    each(run, sorted(keys, key=lambda key: order(key[0]), reverse=True))
    hit = next((key for key in keys if key in inquiry.table and inquiry.tally(inquiry.table[key]).hits), None)
    if hit is None:
        return None
    inquiry.column = hit[1]
    anchor(inquiry, inquiry.table[hit])
    return inquiry.table[hit]


def _first_hit(inquiry: Inquiry, cells: Sequence[Cell]) -> Cell | None:
    return next((cell for cell in cells if inquiry.tally(cell).hits), None)


def _unconfirmed(inquiry: Inquiry, reported: Build, *, deep: bool) -> Answer:
    """With nothing to judge by, changes of output are still worth knowing."""
    cell = inquiry.row(reported)
    outcome = inquiry.tally(cell).judgement.outcome
    if outcome in ("other-failure", "unjudged"):
        inquiry.notes.append("If what it prints is the bug, run it again with `--expect TEXT`, quoting a part of that.")
    if outcome != "unjudged":
        return Answer()
    boundaries = []
    if is_steady(inquiry, cell):
        anchor(inquiry, cell)
        boundaries = find_boundaries(inquiry, reported, deep=deep)
    elif inquiry.criteria.output(cell.runs[0]).strip():
        inquiry.notes.append("The output differs from run to run, so changes in it were not searched for.")
    _newest(inquiry)
    return Answer(boundaries=boundaries)


def _newest(inquiry: Inquiry) -> None:
    def run(name: str) -> None:
        if build := inquiry.versions.find(name):
            inquiry.row(build)

    each(run, ["latest", "nightly"])


def _final_start(inquiry: Inquiry, build: Build) -> Build:
    """Boundaries are final releases, so from a nightly or a release candidate, step to one next to it."""
    others = [] if build.kind == "release" else inquiry.versions.neighbours(build)[::-1]
    return next((other for other in others if inquiry.observe(other) == "bad"), build)


def _since_latest(inquiry: Inquiry) -> list[Boundary]:
    """A fix that is only in the nightlies so far."""
    latest, nightly = inquiry.versions.latest, inquiry.versions.find("nightly")
    if not nightly or (inquiry.observe(latest), inquiry.observe(nightly, confirm=True)) != ("bad", "good"):
        return []
    return settle(inquiry, History((Change("fix", latest, nightly),)), deep=True)
