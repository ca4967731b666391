"""Writes reports in tests, and runs the programs that are read from them."""

import subprocess
import sys
import textwrap

from msgspec.structs import replace

from reprobot.profiles import load_profile
from reprobot.report.read import read_report


def read(text, package=None, **options):
    return read_report(textwrap.dedent(text).lstrip("\n"), load_profile(package) if package else None, **options)


def told(report):
    """The strongest symptom, without what ranks it."""
    return report.symptom and replace(report.symptom, source="traceback", is_marked=True, stands_alone=False)


def fenced(code, tag="python"):
    return f"```{tag}\n{textwrap.dedent(code).strip(chr(10))}\n```\n"


def code_of(report):
    assert report.code == "runnable", report.obstacles
    return "".join(step.code for step in report.programs[0].steps)


def output_of(report):
    """What the first program prints. For code of the tests' own only: there is no sandbox here."""
    done = subprocess.run([sys.executable, "-c", code_of(report)], capture_output=True, text=True, check=True)
    return done.stdout
