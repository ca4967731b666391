"""Resolves requirements with uv, and relaxes them step by step until that succeeds."""

import contextlib
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from reprobot.catalog.catalog import Catalog
from reprobot.catalog.pythons import RELEASED
from reprobot.environment.model import Artifact, UnavailableError
from reprobot.environment.resolver_input import ResolverInput, name_of
from reprobot.environment.stubs import MARK, Stubs
from reprobot.environment.uv import Question, Stub, UnresolvableError
from reprobot.text import one_line

_WIDENINGS = tuple(timedelta(days) for days in (14, 45, 120, 240, 480, 1100))
_MOST_ROUNDS = 40
Resolved = tuple[list[Artifact], datetime | None]


def cut_offs(as_of: datetime | None, python: str) -> list[datetime | None]:
    """The dates to try for the dependencies: `as_of`, then ever later ones up to now."""
    if as_of is None:
        return [None]
    now = datetime.now(UTC)
    later = [date for step in _WIDENINGS if (date := max(as_of, RELEASED[python]) + step) < now]
    return [as_of, *later, now] if as_of < now else [as_of]


class Resolution:
    """One recipe's attempts. It first works round files that uv cannot use, then drops pins, then moves the date."""

    def __init__(
        self,
        wanted: ResolverInput,
        python: str,
        supplied: Sequence[Stub],
        catalog: Catalog,
        solve: Callable[[Question], list[Artifact]],
        describe: Callable[[Artifact], Stub],
    ) -> None:
        self._wanted = wanted
        self._python = python
        self._supplied = {stub.artifact.name: stub for stub in supplied}
        self._catalog = catalog
        self._solve = solve
        self._undated: set[str] = set()
        self._stubs = Stubs(catalog, python, wanted.source_only, describe)

    def resolve(self, as_of: datetime | None) -> Resolved:
        """The artifacts and the cut-off that gave them."""
        whole, dates = self._wanted, cut_offs(as_of, self._python)
        bare = replace(whole, exact=dict([next(iter(whole.exact.items()))]), requirements=())
        base: list[Artifact] = []
        if bare != whole:
            with contextlib.suppress(UnresolvableError):
                return self._at(as_of, whole, ()), as_of
            if unknown := [name for name in map(name_of, whole.requirements) if not self._catalog.versions(name)]:
                raise UnavailableError(f"the snippet needs {', '.join(unknown)}, which the index lacks")
            # The package settles on its own first, so that a newer requirement or swap drags nothing else along.
            with contextlib.suppress(UnresolvableError):
                base, date = self._earliest(dates, bare, ())
                dates = dates[max(dates.index(date), 1) :] or dates
        try:
            return self._earliest(dates, whole, base)
        except UnresolvableError as error:
            named = [each for each in whole.requirements if base and error.mentions(name_of(each))]
            blame = f"the snippet needs {', '.join(named)}, which cannot be had: " if named else ""
            raise UnavailableError(blame + self._explain(error)) from None

    def _earliest(self, dates: list[datetime | None], wanted: ResolverInput, base: Sequence[Artifact]) -> Resolved:
        """Resolves at the first of the dates at which that is possible."""
        for date in dates[:-1]:
            with contextlib.suppress(UnresolvableError):
                return self._at(date, wanted, base), date
        return self._at(dates[-1], wanted, base), dates[-1]

    def _at(self, date: datetime | None, wanted: ResolverInput, base: Sequence[Artifact]) -> list[Artifact]:
        """Resolves at one date, keeping the versions in `base` where it can."""
        pins = dict(wanted.pins)
        for _ in range(_MOST_ROUNDS):
            question = self._question(date, wanted, base, pins)
            try:
                artifacts = self._solve(question)
            except UnresolvableError as error:
                if not (self._stubs.learn_from(error) or self._spare_undated(error) or _drop_pin(pins, error)):
                    raise
            else:
                if self._stubs.build_picked(artifacts, question.stubs):
                    return artifacts
        raise UnresolvableError("its dependencies do not settle")

    def _question(
        self, date: datetime | None, wanted: ResolverInput, base: Sequence[Artifact], pins: dict[str, str]
    ) -> Question:
        asked = wanted.requirements
        versions = {name: build.version for name, build in wanted.exact.items()}
        versions |= {name: stub.version for name, stub in self._supplied.items()}
        extras = {next(iter(versions)): f"[{','.join(wanted.extras)}]" if wanted.extras else ""}
        exact = tuple(f"{name}{extras.get(name, '')}=={version}" for name, version in versions.items())
        companions = tuple(each for each in wanted.companions if name_of(each) not in versions)
        # A Python came with a setuptools of its own day, whatever the age of the package.
        dates = {"setuptools": max(date, RELEASED[self._python])} if date else {}
        # An exact companion, such as a CUDA compiler, may be younger than the package.
        fixed = [name_of(each) for each in companions if "==" in each and "*" not in each]
        offered = self._stubs.offer(date, pins | versions, wheels_only={*map(name_of, asked), *versions})
        return Question(
            python=self._python,
            as_of=date,
            requirements=exact + companions + asked,
            overrides=exact,
            constraints=tuple(f"{name}=={version}" for name, version in pins.items()),
            excluded=wanted.excluded,
            preferences=tuple(artifact for artifact in base if artifact.name not in versions),
            dates={**dates, **dict.fromkeys([*versions, *pins, *fixed, *self._undated])},
            stubs=(*self._supplied.values(), *offered),
        )

    def _spare_undated(self, error: UnresolvableError) -> bool:
        """Lifts the cut-off for packages whose files have no upload time. Returns whether there were new ones.

        uv takes such a file, common on private indexes, to be too new for any cut-off.
        """
        names = set()
        for name in set(error.without_versions) - self._undated:
            files = [file for files in self._catalog.versions(name).values() for file in files]
            if files and not any(file.uploaded for file in files):
                names.add(name)
        self._undated |= names
        return bool(names)

    def _explain(self, error: UnresolvableError) -> str:
        for artifact, reason in self._stubs.unbuildable.items():
            if error.mentions(artifact.name):
                return reason
        return f"nothing resolves on Python {self._python}: {one_line(error.explanation.replace(MARK, ''), 300)}"


def _drop_pin(pins: dict[str, str], error: UnresolvableError) -> bool:
    """Drops the first pin that uv's explanation turns on."""
    for name, version in error.exact_versions:
        if pins.get(name) == version:
            del pins[name]
            return True
    return False
