"""A user's virtual environment as a build. Its packages are mounted read-only, and nothing in it runs on the host."""

import ast
import contextlib
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from reprobot.cache import folders, records
from reprobot.catalog.local import installed_versions, site_packages
from reprobot.catalog.model import Build
from reprobot.environment import layout
from reprobot.environment.model import Lock, Recipe, UnavailableError
from reprobot.environment.resolver_input import name_of

_EDITABLE = "/opt/editable"


def is_virtual_environment(build: Build) -> bool:
    return build.kind == "local" and Path(build.location or "", "pyvenv.cfg").is_file()


def lock(recipe: Recipe, variables: dict[str, str]) -> Lock:
    if recipe.swaps:
        raise UnavailableError("dependencies cannot be swapped in a virtual environment")
    packages = installed_versions(_site(recipe))
    if missing := [name for name in map(name_of, recipe.requirements) if name not in packages]:
        raise UnavailableError(f"the snippet needs {', '.join(missing)}, which the virtual environment lacks")
    return Lock(recipe, recipe.build.distribution, packages, datetime.now(UTC), variables=variables)


@contextlib.contextmanager
def wrap(lock: Lock, cache: Path) -> Iterator[dict[str, Path]]:
    """The mounts of an empty environment that takes in the user's packages."""
    from reprobot.environment.unpacking import write_entry_points

    site, python = _site(lock.recipe), lock.recipe.python

    def create(folder: Path) -> None:
        layout.create(folder, python)
        hook = f"{_EDITABLE}\nimport site; site.addsitedir({layout.LOCAL_SITE!r})\n"
        (folder / layout.site_packages(python) / "local.pth").write_text(hook)
        write_entry_points(site, folder / "bin")
        folders.seal(folder)

    path = cache / "environments" / f"local-{records.digest(str(site), python, lock.packages)}"
    with folders.hold(path):
        folders.ensure(path, create)
        editable = {f"{_EDITABLE}/{name}": code for name, code in _editable(site)}
        yield {layout.PREFIX: path, layout.LOCAL_SITE: site, **editable}


def module_paths(mounts: dict[str, Path], name: str) -> list[str]:
    """The distribution's files, named as in an unpacked wheel."""
    paths = [f"{inside.rpartition('/')[2]}/__init__.py" for inside in mounts if inside.startswith(_EDITABLE)]
    for record in mounts[layout.LOCAL_SITE].glob("*.dist-info/RECORD"):
        if name_of(record.parent.name.partition("-")[0]) == name:
            paths += [line.partition(",")[0] for line in record.read_text(errors="replace").splitlines()]
    return [f"{layout.SITE}/{path}" for path in paths if not path.startswith("_")]


def _site(recipe: Recipe) -> Path:
    return site_packages(Path(recipe.build.location or ""))


def _editable(site: Path) -> Iterator[tuple[str, Path]]:
    """The modules of editable installs. The rest of a checkout, such as .git and .env, stays out of the sandbox."""
    for file in sorted(site.glob("*.pth")):
        for line in file.read_text(errors="replace").splitlines():
            if line.startswith("/") and Path(line).is_dir():
                yield from ((marker.parent.name, marker.parent) for marker in Path(line).glob("*/__init__.py"))
                yield from ((module.name, module) for module in Path(line).glob("*.py"))
    for finder in sorted(site.glob("__editable___*_finder.py")):
        mapping = re.search(r"^MAPPING\b.*?= (\{.*\})$", finder.read_text(errors="replace"), re.MULTILINE)
        for name, location in ast.literal_eval(mapping[1] if mapping else "{}").items():
            if Path(location).is_dir():
                yield name.replace(".", "/"), Path(location)
            elif Path(f"{location}.py").is_file():
                yield f"{name.replace('.', '/')}.py", Path(f"{location}.py")
