"""The control import: the check that an environment works at all."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from reprobot.environment import jobs, layout
from reprobot.environment.model import Environment
from reprobot.report.model import Program, Step
from reprobot.sandbox.model import Job, Limits

LIMITS = Limits(seconds=600, disk_mb=256)
"""The limit on disk also bounds how much bytecode the host takes back."""
_NOT_THE_PACKAGE = {"test", "tests", "testing", "doc", "docs", "examples", "benchmarks", "scripts", "tools", "setup"}


def control_job(environment: Environment, module: str | None, revision: str | None, preload: Sequence[str]) -> Job:
    """The job that imports `module`, and then reads the attribute `revision` and imports `preload`.

    Only the first may not fail. The others are there for the commit's hash and for their bytecode.
    """
    arguments = ", ".join(map(repr, [revision or "", *preload]))
    code = f"import _capture\n{f'import {module}' if module else ''}\n_capture.finish({arguments})\n"
    program = Program((Step("python", code, "_control.py"),), {"_capture.py": jobs.inside("capture.py")})
    return replace(jobs.program_job(environment, program, LIMITS), collect="captured", gpu=False)


def own_module(name: str, paths: Iterable[str]) -> str | None:
    """The main module of the distribution `name`, chosen from the paths of its unpacked wheel."""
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
    """The commit's hash in text such as `1a2b3c4` or `v2.16.1-0-g1a2b3c4`."""
    found = re.search(rb"(?:^|-g)([0-9a-f]{7,40})\b", text[:200])
    return found[1].decode() if found else None
