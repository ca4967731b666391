"""From a report to a Baseline: finds the run that shows what the report describes."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import product
from statistics import median

from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.environment.model import Recipe
from reprobot.errors import UsageError
from reprobot.investigate.case import Case
from reprobot.investigate.cell import Cell
from reprobot.investigate.checker import Checker, Table
from reprobot.investigate.costs import usable_pairs
from reprobot.investigate.lab import each, together
from reprobot.investigate.model import Baseline, Note, NoteKind, Setup
from reprobot.investigate.probe import Probe, Sighting, working_builds
from reprobot.investigate.versions import end_of, order, parse
from reprobot.report.model import Program
from reprobot.verdict.costs import ratios_of
from reprobot.verdict.missing_resources import missing_resource
from reprobot.verdict.model import Agreement, Oracle
from reprobot.verdict.oracle import unconfirmed_oracle

_NOTE_IF_ONLY_THIS_SHOWS_IT: dict[NoteKind, NoteKind] = {
    "release-dependencies": "only-as-released",
    "todays-dependencies": "only-today",
    "full-build": "only-full-build",
}
"""For each other set-up that is tried, the note to give if the bug shows only there."""
_RETRY_SECONDS = 10


@dataclasses.dataclass(frozen=True)
class Confirmation:
    """The result of trying to reproduce a report."""

    baseline: Baseline
    table: Table
    """The cells that were run in the attempt."""
    cell: Cell | None = None
    """The cell that showed the symptom. None if the report was not reproduced."""
    agreed: tuple[Agreement, ...] = ()
    notes: tuple[Note, ...] = ()


def confirm(case: Case) -> Confirmation:
    """Runs each candidate program on the reported release and, if none shows the bug, on other set-ups and builds."""
    reported = case.reported
    probes = [Probe(case, program, column) for program in case.report.programs_to_run for column in case.columns]
    tried: dict[Probe, Cell] = {}
    for probe in probes:
        cell = tried[probe] = probe.run(case.reporters_recipe(reported, probe.program, probe.column))
        if sighting := probe.sighting(cell, is_named=True):
            return _confirmed(case, sighting, _table(tried, probe.program))
    # A later program may be the reporter's answer to what the first one lacks.
    probe = next(
        (each for each in probes if each.column == case.columns[0] and not _lacks_what_no_build_has(tried[each])),
        probes[0],
    )
    first = tried[probe]
    table = _table(tried, probe.program)
    sighting = _try_other_set_ups(probe, first, table) or _try_other_builds(probe, reported, table)
    return _confirmed(case, sighting, table) if sighting else _unconfirmed(probe, first, table)


def confirm_among(
    case: Case, builds: Sequence[Build], *, is_range: bool, on_confirmed: Callable[[Confirmation], object] | None = None
) -> Confirmation:
    """Like `confirm`, but runs only these builds. The closest to the report that shows the bug gives the baseline.

    `on_confirmed` is called as soon as one does, while the other builds are still being added to the table.
    """
    reported, programs = case.reported, case.report.programs_to_run
    nearest = sorted(builds, key=lambda build: (order(build) < order(reported), build != reported))

    def run(table: Table, probe: Probe, build: Build) -> Cell:
        own = case.reporters_recipe(build, probe.program, probe.column) if build == reported else None
        cell = probe.run(own) if own else probe.run_build(build)
        return table.rows.setdefault((build, probe.column), cell) if cell.plain or cell.unavailable else cell

    def look(table: Table, probes: Sequence[Probe]) -> Sighting | None:
        for build, probe in product(nearest, probes):
            cell = run(table, probe, build)
            # A bare script is about its failure on the reported release, or on the one end of a range that fails.
            is_only_failure = is_range and sum(run(table, probe, end).succeeds for end in builds) == 1
            is_bare = any(symptom.source == "run" for symptom in probe.symptoms)
            is_named = build == reported or is_only_failure or not (is_bare or reported in builds)
            if sighting := probe.sighting(cell, is_named=is_named):
                if on_confirmed:
                    on_confirmed(dataclasses.replace(_confirmed(case, sighting, table), table=table))
                return sighting
        return None

    def run_all(table: Table, probes: Sequence[Probe]) -> None:
        if len(programs) == 1 and not any(symptom.kind == "hang" for symptom in probes[0].symptoms):
            # The newest builds are the largest, and starting with them leaves no core idle at the end.
            each(lambda key: run(table, key[1], key[0]), product(sorted(builds, key=order, reverse=True), probes))

    tables = []
    for program in programs:
        probes, table = [Probe(case, program, column, nearest) for column in case.columns], Table()
        tables.append((probes[0], table))
        sighting, _ = together(partial(look, table, probes), partial(run_all, table, probes))
        if sighting:
            return _confirmed(case, sighting, table)
    probe, table = tables[0]
    first = table.rows.get((min(builds, key=order) if is_range else nearest[0], probe.column))
    return _unconfirmed(probe, first, table)


def _table(tried: dict[Probe, Cell], program: Program) -> Table:
    return Table({(cell.build, probe.column): cell for probe, cell in tried.items() if probe.program is program})


def _confirmed(case: Case, sighting: Sighting, table: Table) -> Confirmation:
    cell = sighting.cell
    setup = Setup(sighting.column, cell.recipe.python, cell.recipe.light)
    baseline = Baseline(cell.script.program, sighting.oracle, setup)
    table = Table(table.rows | {(cell.build, sighting.column): cell}, table.cross_checks)
    checker = Checker(case, baseline, table)
    counted, same = checker.tally(cell), tuple(_declared_the_same(checker))
    baseline = replace(baseline, oracle=replace(sighting.oracle, same=same), hits=counted.hits, runs=counted.runs)
    notes = (Note("declared-the-same", (version,)) for version in case.options.same)
    return Confirmation(baseline, table, cell, sighting.agreed, (*sighting.notes, *notes))


def _declared_the_same(checker: Checker) -> Iterator[Oracle]:
    """An oracle for each version named in `--same`, whose different failure is to count as this bug."""
    case, baseline = checker.case, checker.baseline
    for version in case.options.same:
        cell = checker.row(case.versions.named(version))
        outcome = checker.tally(cell).judgement.outcome
        if outcome in ("reproduces", "flaky"):
            continue
        sighting = Probe(case, baseline.program, baseline.setup.column, among=()).declared(cell)
        if outcome not in ("other-failure", "unjudged") or sighting is None:
            what = "passes" if outcome == "passes" else "shows no failure or output of its own"
            raise UsageError(f"{version} {what}, so there is nothing in it to count as the same bug.")
        yield sighting.oracle


def _unconfirmed(probe: Probe, cell: Cell | None, table: Table) -> Confirmation:
    """A confirmation for a report that was not reproduced. Its oracle can still tell a pass from another failure."""
    if probe.case.options.confirm:
        raise UsageError("The script shows no failure and no steady output here, so there is nothing to confirm.")
    if probe.case.options.same:
        raise UsageError("The bug was not reproduced, so nothing can be the same as it; confirm it first.")
    if cell and cell.succeeds:
        probe.trace(cell)
    # An assertion may be a mere sanity check, so that it holds says less than anything else that the report shows.
    ranked = sorted(probe.symptoms, key=lambda symptom: symptom.source == "assertion")
    shown = (symptom for symptom in ranked if symptom.source not in ("phrase", "run"))
    named = (symptom for symptom in probe.symptoms if symptom.source == "phrase" and symptom.is_marked)
    oracle = unconfirmed_oracle(next(shown, None) or next(named, None), cell.runs if cell else [])
    setup = Setup(probe.column, cell.recipe.python if cell and cell.plain else None)
    notes = tuple(_notes_on_costs(probe, cell)) if cell else ()
    return Confirmation(Baseline(probe.program, oracle, setup), table, notes=notes)


def _notes_on_costs(probe: Probe, cell: Cell) -> Iterator[Note]:
    """Notes that say why a reported slowdown or memory growth was not confirmed."""
    for symptom in (one for one in probe.symptoms if one.is_measured):
        if cell.reference and (ratios := ratios_of(symptom, usable_pairs(symptom, cell))):
            what = "time" if symptom.kind == "slowdown" else "memory"
            facts = (cell.build.version, f"{median(ratios):.1f}", what, cell.reference.build.version, str(len(ratios)))
            yield Note("within-the-noise", facts)
        elif not working_builds(probe.case):
            yield Note("nothing-to-compare")


def _try_other_set_ups(probe: Probe, first: Cell, table: Table) -> Sighting | None:
    """Tries the reported build with other dependencies, as the full build, and again in case the bug is flaky."""
    if not _is_worth_a_search(probe, first):
        return None
    for recipe, note in _other_recipes(probe.case, first):
        cell = probe.case.cells.get(recipe, probe.program)
        probe.repeat(cell, 1)
        if cell is first or not (cell.plain or cell.unavailable):
            continue
        if sighting := probe.sighting(cell, is_named=True):
            table.cross_checks[first] = Note("first-tried")
            only = Note(_NOTE_IF_ONLY_THIS_SHOWS_IT[note.kind], (first.build.version, *note.values))
            return Sighting(cell, sighting.column, sighting.oracle, sighting.agreed, (only, *sighting.notes))
        table.cross_checks[cell] = note
    if not first.succeeds:
        return None
    probe.repeat(first, max(3, min(10, int(_RETRY_SECONDS / (first.plain[0].run.seconds + 0.5)))))
    return probe.sighting(first, is_named=True)


def _try_other_builds(probe: Probe, reported: Build, table: Table) -> Sighting | None:
    """Tries the other versions that the report names, then the nearby ones, and older ones if it names none."""
    case, first = probe.case, table.rows[reported, probe.column]
    if not _is_worth_a_search(probe, first):
        return None
    named = [] if case.options.reported else list(filter(None, map(case.versions.find, case.report.versions[:4])))
    version = parse(case.report.versions[0]) if named else None
    # "2.8" can mean any patch release, and no version at all means whatever was current.
    meant = (
        None
        if case.options.reported
        else case.versions.newest_on(case.options.date, version.release if version else ())
    )
    close = [*filter(None, [meant]), *case.versions.neighbours(reported), *case.versions.newest()]
    past = case.versions.series_before(meant or reported) if case.is_guess else []
    # A bug mostly lasts for several releases, so wide steps come first.
    builds = dict.fromkeys([*named, *close, *past[3::4], *past[1::2], *past])
    waiting = [build for build in builds if build != reported and build not in working_builds(case)]
    if not case.is_guess and case.options.date and reported.kind == "release":
        # What only a later release does is not what the reporter saw, and may be what they asked for.
        day = end_of(case.options.date)
        waiting = [build for build in waiting if build in named or not (build.uploaded and build.uploaded > day)]

    def look(build: Build) -> tuple[Cell, Sighting | None]:
        cell = probe.run_build(build)
        if cell.plain or cell.unavailable:
            table.rows.setdefault((build, probe.column), cell)
        return cell, probe.sighting(cell, is_named=build in named)

    while waiting and not case.cells.is_out_of_time:
        batch, waiting = waiting[: case.lab.workers], waiting[case.lab.workers :]
        for cell, sighting in each(look, batch):
            if sighting:
                return sighting
            if cell.build in past and cell.lacks_feature and not first.lacks_feature:
                waiting = [build for build in waiting if order(build) > order(cell.build)]
    return None


def _is_worth_a_search(probe: Probe, first: Cell) -> bool:
    """Whether other builds are worth trying: the report gives a symptom to look for, and the script can run."""
    has_goal = any(
        (each.is_marked or (each.stands_alone and (probe.case.is_guess or each.source != "phrase")))
        and (each.exception or each.message or each.actual or each.kind in ("crash", "hang", "missing-exception"))
        for each in probe.symptoms
    )
    return has_goal and not _lacks_what_no_build_has(first)


def _lacks_what_no_build_has(cell: Cell) -> bool:
    """Whether the run hit a limit, or lacked a file, the network or a GPU, as it would on any build."""
    run = next(iter(cell.plain), None)
    lacks = run and run.ending and missing_resource(run.ending, run.script)
    is_our_gap = cell.refusal or (lacks and lacks.kind not in ("needs-package", "needs-python"))
    return bool(is_our_gap or (run and run.run.limit))


def _other_recipes(case: Case, first: Cell) -> Iterator[tuple[Recipe, Note]]:
    """Other ways to install the reported build, each with the note that describes it."""
    if not first.lock:
        return
    recipe = first.recipe
    yield replace(recipe, as_of=None, pins=()), Note("release-dependencies")
    if case.options.date is None:
        today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        yield replace(recipe, as_of=today), Note("todays-dependencies")
    if first.lock.distribution != recipe.build.distribution:
        yield replace(recipe, light=False), Note("full-build", (recipe.build.distribution, first.lock.distribution))
