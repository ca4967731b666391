"""The control import: the check that an environment works at all."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from reprobot.environment import jobs, layout
from reprobot.environment.model import Environment
from reprobot.report.model import Program, Step
from reprobot.sandbox.model import Job, Limits

LIMITS = Limits(seconds=600, disk_mb=256)
"""The cap on disk is also the cap on what the host takes back."""
_NOT_THE_PACKAGE = {"test", "tests", "testing", "doc", "docs", "examples", "benchmarks", "scripts", "tools", "setup"}


def control_job(environment: Environment, module: str | None, revision: str | None, preload: Sequence[str]) -> Job:
    """Imports `module`. Then it reads the revision and imports `preload` for their bytecode, which may all fail."""
    arguments = ", ".join(map(repr, [revision or "", *preload]))
    code = f"import _capture\n{f'import {module}' if module else ''}\n_capture.finish({arguments})\n"
    program = Program((Step("python", code, "_control.py"),), {"_capture.py": jobs.inside("capture.py")})
    return replace(jobs.program_job(environment, program, LIMITS), collect="captured", gpu=False)


def own_module(name: str, paths: Iterable[str]) -> str | None:
    """The module that a distribution is there for, from the paths of its unpacked wheel."""
    modules = set()
    for path in paths:
        found = re.fullmatch(rf"{layout.SITE}/((?:\w+/)*?\w+)(?:/__init__\.py|\.py|(?:\.[\w-]+)?\.so)", path)
        if found and all(part.isidentifier() for part in found[1].split("/")):
            modules.add(found[1].replace("/", "."))

    def rank(module: str) -> tuple[bool, bool, int, bool, str]:
        unlikely = module.startswith("_") or module.partition(".")[0] in _NOT_THE_PACKAGE
        letters, wanted = re.sub(r"[_.]", "", module.lower()), name.replace("-", "")
        return letters != wanted, unlikely, module.count("."), letters not in wanted, module

    return min(modules, key=rank, default=None)


def revision_in(text: bytes) -> str | None:
    """Reads a bare hash, or the one in `git describe`'s output."""
    found = re.search(rb"(?:^|-g)([0-9a-f]{7,40})\b", text[:200])
    return found[1].decode() if found else None
