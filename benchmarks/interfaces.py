"""What a user waits for: start-up, the Action's install step, and whole investigations, cold and warm.

python -m benchmarks.interfaces [REPORT...]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import yaml

ROOT = Path(__file__).parent.parent
REPROBOT = [str(Path(sys.executable).with_name("reprobot"))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="*", type=Path, default=sorted((ROOT / "examples").glob("*.md")))
    parser.add_argument("--sandbox", default="docker", choices=["docker", "bubblewrap"])
    arguments = parser.parse_args()
    start_up()
    with tempfile.TemporaryDirectory(prefix="reprobot-bench-") as folder:
        action_install(Path(folder))
    for report in arguments.reports:
        with tempfile.TemporaryDirectory(prefix="reprobot-bench-") as folder:
            investigation(report, arguments.sandbox, Path(folder))


def timed(command: Sequence[str], **variables: str) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - started, done.stdout


def start_up() -> None:
    commands = {
        "python -c pass": [sys.executable, "-c", "pass"],
        "reprobot --help": [*REPROBOT, "--help"],
        "reprobot run --help": [*REPROBOT, "run", "--help"],
        "reprobot parse, one report": [*REPROBOT, "parse", str(ROOT / "examples/light.md")],
    }
    medians = {name: statistics.median(timed(command)[0] for _ in range(15)) for name, command in commands.items()}
    for name, seconds in medians.items():
        print(f"{name:<36}{seconds:7.3f} s{seconds / medians['python -c pass']:6.1f}x a bare Python")


def action_install(folder: Path) -> None:
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][0]["run"]
    runner = {"RUNNER_TEMP": str(folder), "GITHUB_ACTION_PATH": str(ROOT), "GITHUB_OUTPUT": str(folder / "output")}
    action, _ = timed(["bash", "-ec", script], PIP_NO_CACHE_DIR="1", **runner)
    plain, _ = timed(
        ["bash", "-ec", 'python3 -m venv "$0" && "$0/bin/pip" install --no-cache-dir "$1"', f"{folder}/pip", str(ROOT)]
    )
    print(
        f"{'the Action, install step':<36}{action:7.1f} s{plain / action:6.1f}x as fast as pip install ({plain:.1f} s)"
    )


def investigation(report: Path, sandbox: str, cache: Path) -> None:
    command = [*REPROBOT, "run", str(report), "--sandbox", sandbox, "--json"]
    (cold, _), (warm, printed) = (timed(command, REPROBOT_CACHE_DIR=str(cache)) for _ in range(2))
    findings = json.loads(printed)
    cells = [*findings["results"], *findings["cross_checks"]]
    work = f"{len(cells)} environments, {sum(cell['runs'] for cell in cells)} runs"
    answer = ", ".join(f"{field} {findings[field]}" for field in ("last_good", "first_bad", "first_fixed"))
    print(f"{report.name:<36}{cold:7.1f} s cold, {warm:.1f} s warm ({cold / warm:.1f}x); {work}; {answer}", flush=True)


if __name__ == "__main__":
    main()
