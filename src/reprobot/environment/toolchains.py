"""The compilers that a build or a snippet gets. They come from conda-forge, and are the same in both sandboxes."""

import os
import platform
import re
from collections.abc import Container
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from reprobot.report.model import Program
from reprobot.sandbox.model import Job

Language = Literal["c", "rust"]
"""`c` stands for C++ too. Rust needs C's linker, so its toolchain has all three."""

PREFIX = "/opt/toolchain"
NO_COMPILER = {"CC": "false", "CXX": "false", "FC": "false"}
"""Variables that hide the host's compilers, which bubblewrap shows, so that both sandboxes build the same wheel."""

_MOST_JOBS = 8
_RUNS_RUST = re.compile(r"""(?:^|["'])(?:cargo|rustc|maturin)["' ]""", re.MULTILINE)
_RUNS_C = re.compile(
    r"\bcpp_extension\b|\bpyximport\b|\bcythonize\b|\bcython\.inline\b|\bbuild_ext\b"
    r"""|\.set_source\(|\bffi\.verify\(|(?:^|["'])(?:gcc|g\+\+|cc|c\+\+)(?: -| \S+\.c|["'], *["']\S*[-.])""",
    re.MULTILINE,
)
_TORCH_COMPILES = re.compile(
    r"torch\.compile\b|from torch import .*\bcompile\b|_dynamo|inductor|jit_compile ?= ?True|torch_compile"
    r"|\.compile\((?:\)|backend|mode|fullgraph|dynamic)"
)


def specs(language: Language) -> list[str]:
    """The conda packages of a toolchain.

    GCC 12 accepts old C, and its C++ library is no newer than the base image's. Old Pythons need libxcrypt's crypt.h.
    """
    system = "linux-64" if platform.machine() == "x86_64" else f"linux-{platform.machine()}"
    c = ["gcc=12", "gxx=12", "binutils", "make", "pkg-config", "libxcrypt", f"sysroot_{system}=2.28"]
    return [*c, "rust"] if language == "rust" else c


def with_toolchain(variables: dict[str, str]) -> dict[str, str]:
    """The variables, with those that make a build use the toolchain."""
    own, _, system = variables["PATH"].partition(":")
    jobs = str(min(len(os.sched_getaffinity(0)), _MOST_JOBS))
    return variables | {
        "PATH": f"{own}:{PREFIX}/bin:{system}",
        "CC": "gcc",
        "CXX": "g++",
        # The interpreter's own link command names the system's libraries, which only bubblewrap would have.
        "LDSHARED": "gcc -shared",
        "LDCXXSHARED": "g++ -shared",
        "CPATH": f"{PREFIX}/include",
        "PKG_CONFIG_LIBDIR": f"{PREFIX}/lib/pkgconfig",
        "CARGO_NET_OFFLINE": "true",
        **dict.fromkeys(("CARGO_BUILD_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL", "MAX_JOBS"), jobs),
    }


def with_compilers(job: Job, toolchain: Path) -> Job:
    """The job with the toolchain mounted and on its PATH. The job's other variables keep their values."""
    variables = with_toolchain(job.variables) | {name: value for name, value in job.variables.items() if name != "PATH"}
    return replace(job, mounts=job.mounts | {PREFIX: toolchain}, variables=variables)


def language_compiled_by(program: Program, packages: Container[str]) -> Language | None:
    """The language that the program compiles while it runs, judging by its text."""
    code = "\n".join([*(step.code for step in program.steps), *program.files.values()])
    runs_c = _RUNS_C.search(code) or ("torch" in packages and _TORCH_COMPILES.search(code))
    return "rust" if _RUNS_RUST.search(code) else "c" if runs_c else None
