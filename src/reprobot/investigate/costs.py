"""Compares a build's time or memory with that of the release which is said to work."""

from statistics import median

from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.investigate.case import Case
from reprobot.investigate.cell import Cell
from reprobot.investigate.model import Column, Setup
from reprobot.report.model import Symptom
from reprobot.verdict.costs import PAIR_COUNTS, Pair, costs_more, judge_cost, limit_of, ratios_of
from reprobot.verdict.evidence import Evidence
from reprobot.verdict.matching import Match
from reprobot.verdict.model import Judgement, Oracle, Reason
from reprobot.verdict.oracle import confirmed_oracle
from reprobot.verdict.repeats import Tally


def can_be_measured(symptom: Symptom, run: Evidence) -> bool:
    return run.run.succeeded or run.run.limit == limit_of(symptom)


def measured_oracle(case: Case, symptom: Symptom, cell: Cell, working: Build) -> Oracle | None:
    """The oracle, if the cell costs far more than that release. Either way the cell keeps the measurements."""
    reference = _reference(case, cell, working)
    if not can_be_measured(symptom, cell.plain[0]) or not reference.succeeds or reference is cell:
        return None
    for count in PAIR_COUNTS:
        case.cells.compare(cell, reference, count, case.limits())
        ratios = ratios_of(symptom, usable_pairs(symptom, cell))
        if costs_more(ratios):
            case.cells.fill(reference, 1, case.limits(), lambda _: False, traced=True)
            oracle = confirmed_oracle(Match(symptom, ("measurement",)), reference.runs)
            return replace(oracle, reference=working.version, ratio=median(ratios))
        if costs_more(ratios) is False:
            break
    return None


def measure(case: Case, oracle: Oracle, cell: Cell, least: int) -> None:
    """Runs pairs, at least that many, until the cell can be judged."""
    working = case.versions.find(oracle.reference or "")
    if working and (reference := _reference(case, cell, working)).succeeds:
        for count in PAIR_COUNTS:
            case.cells.compare(cell, reference, max(count, least), case.limits())
            if cost_tally(oracle, cell).judgement.outcome != "unjudged":
                break


def cost_tally(oracle: Oracle, cell: Cell) -> Tally:
    """For a cell whose script runs well. Each pair counts as one run."""
    assert oracle.symptom and oracle.reference
    if cell.reference is cell:
        return Tally(Judgement("passes", Reason("reference")), len(cell.plain), 0)
    if not (pairs := usable_pairs(oracle.symptom, cell)):
        return Tally(Judgement("untestable", Reason("no-reference", oracle.reference)), 1, 0)
    judgement = judge_cost(oracle, pairs)
    return Tally(judgement, len(pairs), len(pairs) if judgement.outcome == "reproduces" else 0)


def usable_pairs(symptom: Symptom, cell: Cell) -> list[Pair]:
    return [(own, other) for own, other in cell.pairs if can_be_measured(symptom, own) and other.run.succeeded]


def _reference(case: Case, cell: Cell, working: Build) -> Cell:
    """On the cell's Python where it can be, since Pythons differ in speed."""
    recipe, program = cell.recipe, cell.script.program
    setup = Setup(Column(recipe.python, recipe.device, recipe.backend), is_light=recipe.light)
    return case.cells.usable(case.recipe(working, program, setup), program, case.limits(), lambda _: False)
