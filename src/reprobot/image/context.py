"""Writes a row's Docker build context, with the very files that the row ran with, so that nothing is fetched."""

import io
import re
import shlex
import shutil
import tarfile
from pathlib import Path
from typing import IO

from reprobot.cache import store
from reprobot.errors import UsageError
from reprobot.image.row import InstalledRow
from reprobot.sandbox import layout
from reprobot.sandbox.model import WORK, UnsupportedJobError
from reprobot.templating import templates
from reprobot.text import one_line

_BOOKKEEPING = ".reprobot-"
"""The prefix of the cache's own marker files, which stay out of the image."""


def default_tag(row: InstalledRow) -> str:
    recipe = row.lock.recipe
    parts = [recipe.build.version, f"py{recipe.python}", recipe.backend, "gpu" if row.job.gpu else None]
    tag = re.sub(r"[^\w.-]", "_", "-".join(filter(None, parts)))
    return f"reprobot-{recipe.build.distribution}:{tag}"


def write_folder(row: InstalledRow, base_image: str, folder: Path) -> None:
    """Writes the build context to a folder. Files are copied, since an edit to a hard link would change the cache."""
    for name, content in _generated_files(row, base_image).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    ignore = shutil.ignore_patterns(f"{_BOOKKEEPING}*")
    for inside, source in row.job.mounts.items():
        shutil.copytree(source, folder / inside.lstrip("/"), symlinks=True, ignore=ignore)
    for entry in folder.iterdir():
        store.make_readable(entry)


def write_archive(row: InstalledRow, base_image: str, file: IO[bytes]) -> None:
    """Writes the build context as a tar file."""
    with tarfile.open(fileobj=file, mode="w") as archive:
        for inside, source in row.job.mounts.items():
            archive.add(source, inside, filter=lambda member: None if f"/{_BOOKKEEPING}" in member.name else member)
        for name, content in _generated_files(row, base_image).items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def _generated_files(row: InstalledRow, base_image: str) -> dict[str, bytes]:
    """The context's files that are not from the cache: the script's, `run.sh` and the Dockerfile."""
    try:
        files = {f"work/{name}": content for name, content in layout.files(row.job).items()}
    except UnsupportedJobError as error:
        raise UsageError(f"The script cannot go into an image: {error}.") from error
    commands = "".join(f"{shlex.join(command)}\n" for command in row.job.commands)
    return files | {"opt/run.sh": commands.encode(), "Dockerfile": _dockerfile(row, base_image).encode()}


def _dockerfile(row: InstalledRow, base_image: str) -> str:
    variables = {"HOME": "/tmp", **layout.VARIABLES, **row.job.variables}
    del variables["HOSTNAME"]
    template = templates().get_template("Dockerfile.j2")
    return template.render(
        build=row.lock.recipe.build,
        python=row.lock.recipe.python,
        outcome=row.outcome,
        packages=[one_line(f"{name}=={version}") for name, version in sorted(row.lock.packages.items())],
        conda=[one_line(spec) for spec in row.lock.conda],
        base_image=_quoted(row.job.image or base_image),
        own_image=bool(row.job.image),
        variables={_checked_name(name): _quoted(value) for name, value in variables.items()},
        gpu=row.job.gpu,
        user=layout.USER,
        work=WORK,
    )


def _checked_name(name: str) -> str:
    if not re.fullmatch(r"\w+", name):
        raise UsageError(f"A Dockerfile cannot set the variable {name!r}; rename it in the profile.")
    return name


def _quoted(value: str) -> str:
    if not value.isprintable():
        raise UsageError(f"A Dockerfile cannot hold the value {value!r}; put it on one line in the profile.")
    return '"' + re.sub(r'["$\\]', r"\\\g<0>", value) + '"'
