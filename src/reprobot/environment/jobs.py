"""Turns a program and an environment into a sandbox's Job. Pure."""

import os
from pathlib import Path

from reprobot.cache.conda import PYTHON_PREFIX
from reprobot.environment import cuda, layout
from reprobot.environment.model import Environment
from reprobot.report.model import Program
from reprobot.sandbox.model import Job, Limits, Run
from reprobot.text import one_line

_MOST_THREADS = 8
_THREAD_POOLS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMEXPR_MAX_THREADS",
    "RAYON_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
    "TF_NUM_INTRAOP_THREADS",
    "TF_NUM_INTEROP_THREADS",
)


def program_job(environment: Environment, program: Program, limits: Limits) -> Job:
    python = "python3" if environment.lock.image else layout.PYTHON
    files, commands = steps(program, python)
    return Job(
        python=python,
        commands=commands,
        files=files,
        mounts=environment.mounts,
        variables=variables(environment) | program.variables,
        limits=limits,
        gpu=environment.lock.recipe.device == "gpu",
        image=environment.lock.image,
    )


def steps(program: Program, python: str = "python") -> tuple[dict[str, str], tuple[tuple[str, ...], ...]]:
    """The files to write and the commands to run, in order."""
    files = dict(program.files)
    commands: list[tuple[str, ...]] = []
    for step, name in zip(program.steps, step_names(program), strict=True):
        files[name] = step.code
        if step.kind == "shell":
            runner: tuple[str, ...] = ("bash", "-e")
        else:
            runner = (python, "-m", "pytest") if step.pytest else (python,)
        commands.append((*runner, f"./{name}" if name.startswith("-") else name, *step.arguments))
    return files, tuple(commands)


def step_names(program: Program) -> list[str]:
    """The name of each step's file. Two different files cannot share one."""
    files, names = dict(program.files), []
    for number, step in enumerate(program.steps, 1):
        is_free = step.name and files.get(step.name, step.code) == step.code
        names.append(step.name if is_free else f"step{number}.{'sh' if step.kind == 'shell' else 'py'}")
        files[names[-1]] = step.code
    return names


def variables(environment: Environment) -> dict[str, str]:
    lock = environment.lock
    chosen = base_variables()
    if lock.recipe.device == "gpu" and not lock.image:
        chosen |= cuda.variables(environment.mounts, lock.recipe.python, chosen["PATH"])
    chosen |= lock.variables
    if lock.image:
        return {name: value for name, value in chosen.items() if name not in ("PATH", "VIRTUAL_ENV")}
    return chosen


def base_variables() -> dict[str, str]:
    chosen = {
        "PATH": f"{layout.PREFIX}/bin:/usr/local/bin:/usr/bin:/bin",
        "VIRTUAL_ENV": layout.PREFIX,
        "LANG": "C.UTF-8",
        "MPLBACKEND": "Agg",
        "TERMINFO_DIRS": f"{PYTHON_PREFIX}/share/terminfo",
    }
    # Each pool takes a thread per core, which on a large host adds up to more than the cap on processes.
    if (os.cpu_count() or 1) > _MOST_THREADS:
        chosen |= dict.fromkeys(_THREAD_POOLS, str(_MOST_THREADS))
    return chosen


def interpreter_specs(python: str) -> list[str]:
    return [f"python={python}"]


def inside(name: str) -> str:
    """The source of a script in the `inside` folder."""
    return (Path(__file__).parent / "inside" / name).read_text()


def why_it_failed(run: Run) -> str:
    """One line on why a run of reprobot's own, such as a control import, failed."""
    if run.limit or not run.steps:
        return f"it reached the limit on {run.limit}"
    step = run.steps[-1]
    if step.raised:
        return one_line(f"{step.raised.name}: {step.raised.message}")
    if step.signal:
        return f"it crashed with {step.signal}"
    return one_line(step.stderr.strip().rpartition("\n")[2]) or f"it ended with exit code {step.exit_code}"
