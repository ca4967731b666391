"""Short ways to write a Job."""

from reprobot.cache.conda import PYTHON_PREFIX
from reprobot.sandbox.model import Job, Limits

PYTHON = f"{PYTHON_PREFIX}/bin/python"


def python_job(prefix, code="", *, commands=(("python", "main.py"),), files=None, mounts=None, limits=None, **fields):
    return Job(
        python=PYTHON,
        commands=commands,
        files={"main.py": code} | (files or {}),
        mounts={PYTHON_PREFIX: prefix} | (mounts or {}),
        limits=Limits(**(limits or {})),
        **fields,
    )


def shell(script):
    return (("bash", "-e", "-c", script),)
