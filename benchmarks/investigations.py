"""Whole investigations from an empty cache, by this checkout and by an earlier commit.

    python -m benchmarks.investigations COMMIT ["REPORT [options]"...]

The earlier commit gets its own virtual environment, with the libraries that it locked.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

ROOT = Path(__file__).parent.parent


@dataclass
class Timed:
    seconds: float
    first_answer: float
    """The seconds until the answer so far is first shown, or the whole time where none is."""
    boundaries: list[tuple[str, str]]
    cells: int


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commit")
    parser.add_argument("reports", nargs="*", default=[str(ROOT / "examples/light.md")])
    parser.add_argument("--sandbox", default="docker", choices=["docker", "bubblewrap"])
    arguments = parser.parse_args()
    have_differed = False
    with tempfile.TemporaryDirectory(prefix="reprobot-bench-") as folder:
        earlier_python = install(arguments.commit, Path(folder))
        for report in arguments.reports:
            words = ["run", *shlex.split(report), "--sandbox", arguments.sandbox, "--json"]
            earlier, ours = (investigate(python, words) for python in (earlier_python, sys.executable))
            have_differed |= earlier.boundaries != ours.boundaries
            print(report)
            for name, timed in ((arguments.commit, earlier), ("this checkout", ours)):
                print(f"  {name:<14}{timed.seconds:6.1f} s, {timed.cells} environments, {timed.boundaries}")
            share = ours.first_answer / earlier.seconds
            print(f"  {earlier.seconds / ours.seconds:.2f}x; first answer at {ours.first_answer:.1f} s ({share:.0%})")
    sys.exit(have_differed)


def install(commit: str, folder: Path) -> str:
    """Returns the Python that has that commit's reprobot."""
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    uv = [find_uv_bin(), "--quiet", "--directory", str(folder)]
    subprocess.run([*uv, "venv", "--python", sys.executable], check=True)
    python = str(folder / ".venv/bin/python")
    for wanted in (["--requirement", "requirements.txt"], ["--no-deps", "."]):
        subprocess.run([*uv, "pip", "install", "--python", python, "--compile-bytecode", *wanted], check=True)
    return python


def investigate(python: str, words: list[str]) -> Timed:
    with tempfile.TemporaryDirectory(prefix="reprobot-bench-") as cache, tempfile.TemporaryFile() as output:
        Path(cache).chmod(0o755)
        os.sync()
        started, variables = time.perf_counter(), os.environ | {"REPROBOT_CACHE_DIR": cache}
        command = [python, "-m", "reprobot", *words]
        with subprocess.Popen(command, env=variables, stdout=output, stderr=subprocess.PIPE, text=True) as process:
            answers = [time.perf_counter() - started for line in process.stderr or () if "so far:" in line]
        seconds = time.perf_counter() - started
        output.seek(0)
        findings = json.load(output)
    boundaries = sorted((each["before"], each["after"]) for each in findings["boundaries"])
    return Timed(
        seconds, min(answers, default=seconds), boundaries, len(findings["results"] + findings["cross_checks"])
    )


if __name__ == "__main__":
    main()
