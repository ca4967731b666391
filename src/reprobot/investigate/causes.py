"""Finds out whether Python or a dependency, and not the package, caused a change of result."""

import re
from dataclasses import dataclass

from msgspec.structs import replace
from packaging.version import Version

from reprobot.catalog.model import Build
from reprobot.catalog.pythons import choose_python
from reprobot.environment.model import Recipe
from reprobot.errors import IndexUnreachableError
from reprobot.investigate.cell import Cell
from reprobot.investigate.checker import Checker
from reprobot.investigate.model import Dependency, Note
from reprobot.investigate.versions import order
from reprobot.verdict.model import Mark
from reprobot.verdict.search import search

_SINGLE_SWAPS = 4


@dataclass(frozen=True)
class Blame:
    """Two neighbouring releases of a dependency that give different results in the `held` cell's environment."""

    held: Cell
    bad: Build
    good: Build

    @property
    def dependency(self) -> Dependency:
        return Dependency(self.bad.distribution, self.bad.version, self.good.version, self.held.build.version)


def on_one_python(checker: Checker, bad: Cell, good: Cell) -> tuple[Cell, Cell] | Note:
    """The two sides of a change on one Python, or why there are none."""
    if bad.recipe.python == good.recipe.python:
        return bad, good
    shared = [python for python in bad.build.pythons if python in good.build.pythons]
    used = (bad.recipe.python, good.recipe.python)
    shared.sort(key=lambda python: (python not in used, abs(Version(python).minor - Version(used[0]).minor)))
    facts = (bad.build.version, used[0], good.build.version, used[1])
    for python in shared[:3]:
        sides = [replace(cell.recipe, python=python) for cell in (bad, good)]
        marks = [checker.cross_check(recipe, Note("other-python"), confirm=True) for recipe in sides]
        if marks == ["bad", "good"]:
            return checker.cell(sides[0]), checker.cell(sides[1])
        if marks[0] == marks[1] and marks[0] in ("good", "bad"):
            return Note("both-pass" if marks[0] == "good" else "both-reproduce", (*facts, python))
    return Note("no-common-python", facts)


def on_newest_python(checker: Checker) -> Note | None:
    """A note if the latest release has the bug on the table's Python but passes on its own newest one.

    An old Python can hold dependencies back at versions that have the bug.
    """
    latest = checker.case.versions.latest
    cell, python = checker.row(latest), choose_python(latest, None)
    if checker.case.options.pythons or checker.mark(cell) != "bad" or not python:
        return None
    recipe = replace(cell.recipe, python=python)
    moved = moved_dependencies(checker, cell, checker.cell(recipe))
    if not (moved and is_good(checker, recipe, Note("newest-python"))):
        return None
    return Note("passes-on-newest-python", (latest.version, python, _names(moved[:3])))


def is_good(checker: Checker, recipe: Recipe, note: Note) -> bool:
    """Whether the recipe passes, once and then in the repeats that a boundary needs."""
    return all(checker.cross_check(recipe, note, confirm=confirm) == "good" for confirm in (False, True))


def blame(checker: Checker, older: Cell, newer: Cell) -> Blame | Note | None:
    """The dependency that causes the change of result between two cells.

    Gives a note if it takes several dependencies together, and None if they are not the cause.
    """
    for held, other in ((older, newer), (newer, older)):
        moved = moved_dependencies(checker, held, other)
        mark = _swapped(checker, held, moved)
        if mark in (checker.mark(held), None):
            return None
        if mark != "neither":
            found = _single_cause(checker, held, _suspects(checker, held, moved))
            note = Note("no-single-dependency", (held.build.version,))
            return found or (None if checker.case.cells.is_out_of_time else note)
    # Neither release works with all of the other's dependencies, but one at a time they may.
    text = _script_and_output(older, newer)
    moved = moved_dependencies(checker, older, newer)
    return _single_cause(checker, older, [build for build in moved if build.distribution.replace("-", "_") in text])


def swapped_recipe(held: Cell, swaps: list[Build]) -> Recipe:
    """The recipe of `held`, with these builds in place of its dependencies."""
    return replace(held.recipe, swaps=tuple(swaps))


def swap_note(recipe: Recipe) -> Note:
    return Note("swapped", (_names(list(recipe.swaps)),))


def moved_dependencies(checker: Checker, held: Cell, other: Cell) -> list[Build]:
    """The other cell's versions of the dependencies that differ. Those that the runs mention come first."""
    own = {checker.case.profile.name, *(cell.lock.distribution for cell in (held, other) if cell.lock)}
    names = [name for name, version in other.packages.items() if held.packages.get(name, version) != version]
    text = _script_and_output(held, other)
    # Old Pythons always get setuptools, and it moves every few weeks. When it is at fault, the output says so.
    own |= set() if re.search("setuptools|pkg_resources|distutils", text) else {"setuptools"}
    names.sort(key=lambda name: (-text.count(name.replace("-", "_")), name))
    return [Build(name, other.packages[name]) for name in names if name not in own]


def _names(builds: list[Build]) -> str:
    return ", ".join(f"{build.distribution} {build.version}" for build in builds)


def _swapped(checker: Checker, held: Cell, swaps: list[Build], *, confirm: bool = False) -> Mark | None:
    """The mark of `held` when these builds replace its dependencies."""
    if not swaps:
        return checker.mark(held, confirm=confirm)
    recipe = swapped_recipe(held, swaps)
    return checker.cross_check(recipe, swap_note(recipe), confirm=confirm)


def _script_and_output(*cells: Cell) -> str:
    """The script and what these cells printed, in lower case, to look for package names in."""
    outputs = (run.text[-100_000:] for cell in cells for run in cell.plain[:1])
    return "".join([cells[0].script.source, *outputs]).lower()


def _single_cause(checker: Checker, held: Cell, suspects: list[Build]) -> Blame | None:
    """Tries each suspect dependency alone, and bisects the releases of the first that flips the result."""
    for suspect in suspects[:_SINGLE_SWAPS]:
        flips = (
            _swapped(checker, held, [suspect], confirm=confirm) not in (checker.mark(held), "neither", None)
            for confirm in (False, True)
        )
        if all(flips):
            return _bisect(checker, held, suspect)
    return None


def _suspects(checker: Checker, held: Cell, moved: list[Build]) -> list[Build]:
    """Swaps the first n of the `moved` dependencies for growing n, and gives those at which the result flips."""

    def observe(count: int, /, *, confirm: bool = False) -> Mark | None:
        return _swapped(checker, held, moved[:count])

    span = search(range(len(moved) + 1), observe)
    return moved[span.near : span.far] if span.far else []


def _bisect(checker: Checker, held: Cell, suspect: Build) -> Blame:
    """The two neighbouring releases of the `suspect` dependency between which the result flips."""
    own = Build(suspect.distribution, held.packages[suspect.distribution])
    try:
        known = {Version(build.version): build for build in checker.case.lab.catalog.releases(suspect.distribution)}
    except IndexUnreachableError:
        known = {}
    low, high = ends = sorted((known.get(Version(end.version), end) for end in (own, suspect)), key=order)
    inner = [
        build
        for build in known.values()
        if order(low) < order(build) < order(high) and build.kind == "release" and held.recipe.python in build.pythons
    ]
    line = sorted([*inner, *ends], key=order)

    def observe(build: Build, /, *, confirm: bool = False) -> Mark | None:
        is_own = Version(build.version) == Version(own.version)
        return _swapped(checker, held, [] if is_own else [build], confirm=confirm)

    span = search(line, observe, walk=False)
    first, second = (span.near, span.far) if span.far else (line[0], line[-1])
    return Blame(held, first, second) if observe(first) == "bad" else Blame(held, second, first)
