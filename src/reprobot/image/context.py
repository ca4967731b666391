"""A row as a folder that `docker build` takes. It holds the very files that the row ran with, so nothing is fetched."""

import re
import shlex
import shutil
from collections.abc import Callable
from pathlib import Path

from reprobot import store
from reprobot.errors import UsageError
from reprobot.image.row import Row
from reprobot.sandbox import layout
from reprobot.sandbox.model import WORK, UnsupportedJobError
from reprobot.templating import templates
from reprobot.text import one_line


def default_tag(row: Row) -> str:
    recipe = row.lock.recipe
    parts = [recipe.build.version, f"py{recipe.python}", recipe.backend, "gpu" if row.job.gpu else None]
    tag = re.sub(r"[^\w.-]", "_", "-".join(filter(None, parts)))
    return f"reprobot-{recipe.build.distribution}:{tag}"


def write_context(row: Row, base_image: str, folder: Path, copy: Callable[[str, str], object] = shutil.copy2) -> None:
    """`copy` must keep a file's time, on which its bytecode depends."""
    try:
        files = {f"work/{name}": content for name, content in layout.files(row.job).items()}
    except UnsupportedJobError as error:
        raise UsageError(f"The script cannot go into an image: {error}.") from error
    files["opt/run.sh"] = "".join(f"{shlex.join(command)}\n" for command in row.job.commands).encode()
    files["Dockerfile"] = dockerfile(row, base_image).encode()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    bookkeeping = shutil.ignore_patterns(".reprobot-*")
    for inside, source in row.job.mounts.items():
        shutil.copytree(source, folder / inside.lstrip("/"), symlinks=True, ignore=bookkeeping, copy_function=copy)
    for entry in folder.iterdir():
        store.make_readable(entry)


def dockerfile(row: Row, base_image: str) -> str:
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
        variables={_name(name): _quoted(value) for name, value in variables.items()},
        gpu=row.job.gpu,
        user=layout.USER,
        work=WORK,
    )


def _name(name: str) -> str:
    if not re.fullmatch(r"\w+", name):
        raise UsageError(f"A Dockerfile cannot set the variable {name!r}; rename it in the profile.")
    return name


def _quoted(value: str) -> str:
    if not value.isprintable():
        raise UsageError(f"A Dockerfile cannot hold the value {value!r}; put it on one line in the profile.")
    return '"' + re.sub(r'["$\\]', r"\\\g<0>", value) + '"'
