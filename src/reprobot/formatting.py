"""Lays out the Python code that reprobot writes for people to read."""

import subprocess


def formatted(code: str) -> str:
    """The code as ruff formats it, or unchanged if ruff cannot parse it."""
    from ruff import find_ruff_bin

    command = [find_ruff_bin(), "format", "--isolated", "--no-cache", "--target-version=py37", "-"]
    done = subprocess.run(command, input=code, capture_output=True, encoding="utf-8", errors="replace")
    return code if done.returncode else done.stdout
