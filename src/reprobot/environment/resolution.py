"""Asks uv again and again, giving way a little each time, until a demand resolves."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.version import Version

from reprobot.catalog import tags
from reprobot.catalog.catalog import Catalog, Versions, usable_wheel
from reprobot.catalog.model import File
from reprobot.catalog.pythons import RELEASED
from reprobot.environment.demand import Demand, name_of
from reprobot.environment.model import Artifact, UnavailableError
from reprobot.environment.uv import Question, Stub, UnresolvableError
from reprobot.text import one_line

_WIDENINGS = tuple(timedelta(days) for days in (14, 45, 120, 365, 1100))
_MOST_ROUNDS = 40
_MOST_FAILED_BUILDS = 2
"""Of one distribution. After that it is taken to need a compiler."""

_LARGEST_WITH_OPTIONAL_C = 1_000_000
"""Small packages with compiled wheels, such as wrapt and MarkupSafe, tend to fall back on pure Python."""

Resolved = tuple[list[Artifact], datetime | None]


def cut_offs(as_of: datetime | None, python: str) -> list[datetime | None]:
    """The date, then ever later ones up to now."""
    if as_of is None:
        return [None]
    now = datetime.now(UTC)
    later = [date for step in _WIDENINGS if (date := max(as_of, RELEASED[python]) + step) < now]
    return [as_of, *later, now] if as_of < now else [as_of]


def artifact_of(name: str, file: File) -> Artifact:
    kind = "wheel" if file.is_wheel else "source"
    return Artifact(name, file.version, kind, file.url, file.sha256, file.size, file.uploaded)  # type: ignore[arg-type]


class Resolution:
    """uv may only use wheels. A release that has none is offered to it as a stub, and built if uv picks it."""

    def __init__(
        self,
        demand: Demand,
        python: str,
        supplied: Sequence[Stub],
        catalog: Catalog,
        solve: Callable[[Question], list[Artifact]],
        describe: Callable[[Artifact], Stub],
    ) -> None:
        self._demand = demand
        self._python = python
        self._supplied = {stub.artifact.name: stub for stub in supplied}
        self._catalog = catalog
        self._solve = solve
        self._describe = describe
        self._source_only = set(demand.source_only)
        self._built: dict[Artifact, Stub] = {}
        self._unbuildable: dict[Artifact, str] = {}

    def resolve(self, as_of: datetime | None) -> Resolved:
        """The artifacts and the cut-off that gave them."""
        dates = cut_offs(as_of, self._python)
        asked = self._demand.requirements
        if asked:
            try:
                return self._at(as_of, asked, ()), as_of
            except UnresolvableError:
                pass
        # The package settles on its own first, so that a newer requirement does not drag its dependencies along.
        try:
            base, date = self._earliest(dates, (), ())
        except UnresolvableError as error:
            raise UnavailableError(self._explain(error)) from None
        if not asked:
            return base, date
        try:
            return self._earliest(dates[max(dates.index(date), 1) :] or dates, asked, base)
        except UnresolvableError as error:
            named = [requirement for requirement in asked if _mentions(str(error), name_of(requirement))]
            needs = ", ".join(named or asked)
            raise UnavailableError(f"the snippet needs {needs}, which cannot be had: {self._explain(error)}") from None

    def _earliest(self, dates: list[datetime | None], asked: tuple[str, ...], base: Sequence[Artifact]) -> Resolved:
        for date in dates[:-1]:
            try:
                return self._at(date, asked, base), date
            except UnresolvableError:
                continue
        return self._at(dates[-1], asked, base), dates[-1]

    def _at(self, date: datetime | None, asked: tuple[str, ...], base: Sequence[Artifact]) -> list[Artifact]:
        pins = dict(self._demand.pins)
        for _ in range(_MOST_ROUNDS):
            question = self._question(date, asked, base, pins)
            try:
                artifacts = self._solve(question)
            except UnresolvableError as error:
                if not (self._offer_source(str(error)) or _drop_pin(pins, str(error))):
                    raise
            else:
                if self._build_picked(artifacts, question.stubs):
                    return artifacts
        raise UnresolvableError("its dependencies do not settle")

    def _question(
        self, date: datetime | None, asked: tuple[str, ...], base: Sequence[Artifact], pins: dict[str, str]
    ) -> Question:
        demand = self._demand
        versions = {name: build.version for name, build in demand.exact.items()}
        versions |= {name: stub.version for name, stub in self._supplied.items()}
        extras = {next(iter(versions)): f"[{','.join(demand.extras)}]" if demand.extras else ""}
        exact = tuple(f"{name}{extras.get(name, '')}=={version}" for name, version in versions.items())
        companions = tuple(each for each in demand.companions if name_of(each) not in versions)
        # A Python came with a setuptools of its own day, whatever the age of the package.
        dates = {"setuptools": max(date, RELEASED[self._python])} if date else {}
        wheels_only = {*map(name_of, asked), *versions} - set(demand.source_only).difference(versions)
        offered = (self._sources(name, date, pins) for name in sorted(self._source_only - wheels_only))
        return Question(
            python=self._python,
            as_of=date,
            requirements=exact + companions + asked,
            overrides=exact,
            constraints=tuple(f"{name}=={version}" for name, version in pins.items()),
            excluded=demand.excluded,
            preferences=tuple(artifact for artifact in base if artifact.name not in versions),
            dates={**dates, **dict.fromkeys([*versions, *pins])},
            stubs=(*self._supplied.values(), *(stub for stubs in offered for stub in stubs)),
        )

    def _sources(self, name: str, date: datetime | None, pins: dict[str, str]) -> list[Stub]:
        if sum(artifact.name == name for artifact in self._unbuildable) >= _MOST_FAILED_BUILDS:
            return []
        offers = _offers(self._catalog.versions(name), self._python, date, pins.get(name))
        artifacts = [artifact_of(name, file) for file in offers]
        return [
            self._built.get(artifact) or Stub(artifact, artifact.version)
            for artifact in artifacts
            if artifact not in self._unbuildable
        ]

    def _offer_source(self, error: str) -> bool:
        names = set(re.findall(r"Wheels are required for `([\w.-]+)`", error)) - self._source_only
        self._source_only |= names
        return bool(names)

    def _build_picked(self, artifacts: list[Artifact], stubs: Sequence[Stub]) -> bool:
        """Whether the resolution still stands, now that the picked sources have told what they require."""
        stands = True
        unbuilt = {stub.artifact for stub in stubs if stub.requires is None}
        versions = {artifact.name: artifact.version for artifact in artifacts}
        for artifact in artifacts:
            if artifact not in unbuilt:
                continue
            try:
                stub = self._built[artifact] = replace(self._describe(artifact), version=artifact.version)
            except UnavailableError as error:
                self._unbuildable[artifact] = str(error)
                return False
            stands &= not stub.extras and all(_is_met(each, versions) for each in stub.requires or ())
        return stands

    def _explain(self, error: UnresolvableError) -> str:
        for artifact, reason in self._unbuildable.items():
            if _mentions(str(error), artifact.name):
                return reason
        explanation = str(error).partition("hint:")[0].replace("+reprobot", "")
        explanation = re.sub(r"^error:( No solution found when resolving dependencies\s+cause:)?", "", explanation)
        return f"nothing resolves on Python {self._python}: {one_line(explanation, 300)}"


def _offers(versions: Versions, python: str, date: datetime | None, pin: str | None) -> list[File]:
    """For each release that had no wheel at the date: a wheel that came later, else its source."""
    offers: list[File] = []
    for version, files in versions.items():
        there = [
            file for file in files if pin or not (file.yanked or (date and file.uploaded and file.uploaded > date))
        ]
        if not there or (pin and version != Version(pin)) or usable_wheel(there, python):
            continue
        source = next((file for file in there if not file.is_wheel and python in file.pythons), None)
        compiled = any(tags.is_for_this_platform(file.filename) for file in files)
        if late := usable_wheel([file for file in files if not file.yanked], python):
            offers.append(late)
        elif source and compiled and (source.size or 0) > _LARGEST_WITH_OPTIONAL_C:
            offers = [file for file in offers if file.is_wheel]  # Its older sources need a compiler too.
        elif source:
            offers.append(source)
    return offers


def _is_met(text: str, versions: dict[str, str]) -> bool:
    requirement = Requirement(text)
    version = versions.get(name_of(text))
    return version is not None and not requirement.extras and requirement.specifier.contains(version, prereleases=True)


def _mentions(error: str, name: str) -> bool:
    return re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", error) is not None


def _drop_pin(pins: dict[str, str], error: str) -> bool:
    """Drops the first pin that uv's explanation turns on."""
    for name, version in re.findall(r"([\w.-]+)(?:\[[^\]]*\]|\{[^}]*\})?==([\w.!]*\w)", error):
        if pins.get(name) == version:
            del pins[name]
            return True
    return False
