"""What else moved when the result did. A change of Python or of a dependency is not the package's doing."""

import re
from dataclasses import dataclass

from msgspec.structs import replace
from packaging.version import Version

from reprobot.catalog.model import Build
from reprobot.catalog.pythons import choose_python
from reprobot.environment.model import Recipe
from reprobot.investigate.cells import Cell
from reprobot.investigate.inquiry import Inquiry
from reprobot.investigate.model import Dependency
from reprobot.investigate.versions import order
from reprobot.verdict.criteria import printed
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


def on_one_python(inquiry: Inquiry, bad: Cell, good: Cell) -> tuple[Cell, Cell] | None:
    """The two sides of a change on one Python, if they still differ there."""
    if bad.recipe.python == good.recipe.python:
        return bad, good
    shared = [python for python in bad.build.pythons if python in good.build.pythons]
    used = (bad.recipe.python, good.recipe.python)
    shared.sort(key=lambda python: (python not in used, abs(_minor(python) - _minor(used[0]))))
    for python in shared[:3]:
        sides = [replace(cell.recipe, python=python) for cell in (bad, good)]
        marks = [_side(inquiry, recipe) for recipe in sides]
        if marks == ["bad", "good"]:
            return inquiry.cell(sides[0]), inquiry.cell(sides[1])
        if marks[0] == marks[1] and marks[0] in ("good", "bad"):
            inquiry.good_python = python if marks[0] == "good" else inquiry.good_python
            both = "both pass" if marks[0] == "good" else "both reproduce"
            inquiry.notes.append(
                f"The result depends on Python. {bad.build.version} reproduces on {used[0]} and {good.build.version} "
                f"passes on {used[1]}, but on {python} {both}, so that is no boundary."
            )
            return None
    inquiry.notes.append(
        f"{bad.build.version} reproduces on Python {used[0]} and {good.build.version} passes on {used[1]}. "
        "They could not be run on one Python, so either may be the cause."
    )
    return None


def on_newest_python(inquiry: Inquiry) -> None:
    """An old Python holds dependencies back, so "still in the latest release" may be true only there."""
    latest = inquiry.versions.latest
    cell, python = inquiry.row(latest), choose_python(latest, None)
    if inquiry.options.pythons or inquiry.mark(cell) != "bad" or not python:
        return
    recipe = replace(cell.recipe, python=python)
    if not (moved := moved_dependencies(inquiry, cell, inquiry.cell(recipe))):
        return
    if all(inquiry.check(recipe, "on its newest Python", confirm=confirm) == "good" for confirm in (False, True)):
        inquiry.latest_good_python = python
        newer = ", ".join(f"{build.distribution} {build.version}" for build in moved[:3])
        inquiry.notes.append(f"{latest.version} passes on Python {python}, where it gets {newer}.")


def blame(inquiry: Inquiry, older: Cell, newer: Cell) -> Blame | None:
    """The dependency, if any, whose move alone carries the result from one cell's to the other's."""
    for held, other in ((older, newer), (newer, older)):
        moved = moved_dependencies(inquiry, held, other)
        mark = _swapped(inquiry, held, moved)
        if mark in (inquiry.mark(held), None):
            return None
        if mark != "neither":
            found = _single(inquiry, held, _tipping(inquiry, held, moved))
            if not found and not inquiry.is_out_of_time:
                inquiry.notes.append(
                    f"With the dependencies of {_whose(held, other)}, {held.build.version} "
                    f"{'reproduces' if mark == 'bad' else 'passes'}, but no single one was found to have that effect."
                )
            return found
    # Neither release works with all of the other's dependencies, but one at a time they may.
    text = _told(inquiry, older, newer)
    moved = moved_dependencies(inquiry, older, newer)
    return _single(inquiry, older, [build for build in moved if build.distribution.replace("-", "_") in text])


def swapped_recipe(held: Cell, swaps: list[Build]) -> Recipe:
    return replace(held.recipe, swaps=tuple(swaps))


def _side(inquiry: Inquiry, recipe: Recipe) -> Mark | None:
    mark = inquiry.check(recipe, "on the other side's Python", confirm=True)
    return "good" if inquiry.tally(inquiry.cell(recipe)).judgement.good_side else mark


def _swapped(inquiry: Inquiry, held: Cell, swaps: list[Build], *, confirm: bool = False) -> Mark | None:
    if not swaps:
        return inquiry.mark(held, confirm=confirm)
    note = f"with {', '.join(f'{build.distribution} {build.version}' for build in swaps)}"
    return inquiry.check(swapped_recipe(held, swaps), note, confirm=confirm)


def moved_dependencies(inquiry: Inquiry, held: Cell, other: Cell) -> list[Build]:
    """The other cell's versions of the dependencies that differ. Those that the runs mention come first."""
    own = {inquiry.profile.name, *(cell.lock.distribution for cell in (held, other) if cell.lock)}
    names = [name for name, version in other.packages.items() if held.packages.get(name, version) != version]
    text = _told(inquiry, held, other)
    # Old Pythons always get setuptools, and it moves every few weeks. When it is at fault, the output says so.
    own |= set() if re.search("setuptools|pkg_resources|distutils", text) else {"setuptools"}
    names.sort(key=lambda name: (-text.count(name.replace("-", "_")), name))
    return [Build(name, other.packages[name]) for name in names if name not in own]


def _told(inquiry: Inquiry, *cells: Cell) -> str:
    outputs = (printed(run, "") for cell in cells for run in cell.runs[:1])
    return "".join([inquiry.criteria.source, *outputs]).lower()


def _single(inquiry: Inquiry, held: Cell, suspects: list[Build]) -> Blame | None:
    for suspect in suspects[:_SINGLE_SWAPS]:
        flips = (
            _swapped(inquiry, held, [suspect], confirm=confirm) not in (inquiry.mark(held), "neither", None)
            for confirm in (False, True)
        )
        if all(flips):
            return _bisect(inquiry, held, suspect)
    return None


def _tipping(inquiry: Inquiry, held: Cell, moved: list[Build]) -> list[Build]:
    """Swap ever more of them. Those at which the result turns are the suspects."""

    def observe(count: int, /, *, confirm: bool = False) -> Mark | None:
        return _swapped(inquiry, held, moved[:count])

    span = search(range(len(moved) + 1), observe)
    return moved[span.near : span.far] if span.far else []


def _bisect(inquiry: Inquiry, held: Cell, suspect: Build) -> Blame:
    own = Build(suspect.distribution, held.packages[suspect.distribution])
    known = {order(build): build for build in inquiry.lab.catalog.releases(suspect.distribution)}
    low, high = sorted([order(own), order(suspect)])
    inner = [
        build
        for version, build in known.items()
        if low < version < high and build.kind == "release" and held.recipe.python in build.pythons
    ]
    line = sorted([*inner, *(known.get(order(end), end) for end in (own, suspect))], key=order)

    def observe(build: Build, /, *, confirm: bool = False) -> Mark | None:
        return _swapped(inquiry, held, [] if order(build) == order(own) else [build], confirm=confirm)

    span = search(line, observe, walk=False)
    first, second = (span.near, span.far) if span.far else (line[0], line[-1])
    return Blame(held, first, second) if observe(first) == "bad" else Blame(held, second, first)


def _whose(held: Cell, other: Cell) -> str:
    return "the report" if held.build == other.build else other.build.version


def _minor(python: str) -> int:
    return Version(python).minor
