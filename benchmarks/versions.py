"""One snippet on several releases, three ways side by side: an image per version, a tuned uv script, and reprobot.

    python -m benchmarks.versions [REPORT] [--package NAME] [--expected V=OUTCOME,...] [--ways reprobot,uv,images]

All three use the same Pythons. "Cold" starts with nothing, and "cold but for Pythons" with the interpreters there.
The uv script has reprobot's wheels, such as tensorflow-cpu, and one worker to a core, and starts with the largest.
It runs the snippet and its dependencies' setup.py with no isolation: give it only a report that you trust.
Peak disk is that of the whole file system, so keep the machine quiet.
"""

import argparse
import contextlib
import json
import os
import shlex
import shutil
import ssl
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import psutil
from uv import find_uv_bin

from reprobot.cache import conda
from reprobot.catalog.catalog import Catalog
from reprobot.catalog.model import Build
from reprobot.catalog.pythons import choose_python
from reprobot.environment import jobs
from reprobot.profiles import load_profile
from reprobot.report.model import Report
from reprobot.report.read import read_report

EXAMPLE = Path(__file__).parent.parent / "examples/tensorflow.md"
EXPECTED = (
    "2.5.0=reproduces,2.7.0=reproduces,2.8.0=reproduces,2.9.0=other-failure,2.11.0=other-failure,2.14.0=other-failure"
)
Outcomes = dict[str, str]


@dataclass
class Work:
    source: Path
    package: str
    report: Report
    builds: dict[Build, str]
    """Each release's Python."""
    expected: Outcomes
    sandbox: str
    folder: Path


@dataclass
class Cost:
    seconds: float = 0
    disk: int = 0
    memory: int = 0
    """Of reprobot's own process."""
    right: int = 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("report", nargs="?", type=Path, default=EXAMPLE)
    parser.add_argument("--package", default="tensorflow")
    parser.add_argument("--expected", default=EXPECTED, help="the versions to run, each with its right outcome")
    parser.add_argument("--ways", default="reprobot,uv,images")
    parser.add_argument("--sandbox", default="docker", choices=["docker", "bubblewrap"])
    arguments = parser.parse_args()
    ways = {"reprobot": with_reprobot, "uv": with_uv_script, "images": with_image_loop}
    costs: dict[str, Cost] = {}
    with tempfile.TemporaryDirectory(prefix="reprobot-bench-") as folder:
        Path(folder).chmod(0o755)
        work = prepare(arguments, Path(folder))
        print(f"{'':<36}{'seconds':>8}{'peak disk':>12}{'own memory':>12}{'right':>8}")
        for way in arguments.ways.split(","):
            for name, cost in ways[way](work):
                costs[name] = cost
                memory = f"{cost.memory / 1e6:.0f} MB" if cost.memory else ""
                right = f"{cost.right}/{len(work.expected)}"
                print(f"{name:<36}{cost.seconds:>8.1f}{cost.disk / 1e9:>9.1f} GB{memory:>12}{right:>8}", flush=True)
    print_ratios(costs)
    sys.exit(any(cost.right < len(work.expected) for name, cost in costs.items() if name.startswith("reprobot")))


def prepare(arguments: argparse.Namespace, folder: Path) -> Work:
    expected = dict(pair.split("=") for pair in arguments.expected.split(","))
    report = read_report(arguments.report.read_text(), load_profile(arguments.package))
    releases = {build.version: build for build in Catalog(folder / "catalog").releases(arguments.package)}
    builds = {releases[version]: choose_python(releases[version], report.python) or "" for version in expected}
    return Work(arguments.report, arguments.package, report, builds, expected, arguments.sandbox, folder)


def print_ratios(costs: dict[str, Cost]) -> None:
    for name, cost in costs.items():
        way, _, state = name.partition(", ")
        # A baseline that got its Pythons for free is also held against reprobot with nothing.
        for ours in dict.fromkeys([f"reprobot, {state}", f"reprobot, {state.removesuffix(' but for Pythons')}"]):
            if way != "reprobot" and ours in costs:
                print(f"{cost.seconds / costs[ours].seconds:5.2f}x  {name} / {ours}")


def with_reprobot(work: Work) -> Iterator[tuple[str, Cost]]:
    cache = work.folder / "reprobot"
    command = [sys.executable, "-m", "reprobot", "run", str(work.source), "--package", work.package, "--json"]
    command += ["--versions", ",".join(work.expected), "--sandbox", work.sandbox]

    def run(cost: Cost) -> Outcomes:
        variables = os.environ | {"REPROBOT_CACHE_DIR": str(cache)}
        with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:

            def note_memory() -> None:
                with contextlib.suppress(psutil.Error):
                    cost.memory = max(cost.memory, psutil.Process(process.pid).memory_info().rss)

            with sampling(note_memory):
                printed = process.communicate()[0]
        return {row["version"]: row["outcome"] for row in json.loads(printed)["results"]}

    yield "reprobot, cold", measure(work, run)
    for part in cache.iterdir():
        if part.is_dir() and not part.name.startswith("conda"):
            shutil.rmtree(part)
    yield "reprobot, cold but for Pythons", measure(work, run)
    yield "reprobot, warm", warm(work, run)
    shutil.rmtree(cache)


def with_uv_script(work: Work) -> Iterator[tuple[str, Cost]]:
    folder, light = work.folder / "uv", load_profile(work.package).building.light
    lighter = Catalog(work.folder / "catalog").releases(light) if light else ()
    uv = [find_uv_bin(), "--quiet", "--cache-dir", str(folder / "cache")]

    def run(build: Build, python: str) -> str:
        venv = folder / build.version
        if not venv.exists():
            subprocess.run([*uv, "venv", "--python", interpreter(work, python) / "bin/python", venv], check=True)
        assert build.uploaded
        as_of = (build.uploaded + timedelta(days=2)).isoformat()
        wanted = next((each for each in lighter if each.version == build.version and python in each.pythons), build)
        install = [*uv, "pip", "install", "--python", str(venv), "--exclude-newer", as_of, *requirements(work, wanted)]
        if subprocess.run(install, capture_output=True).returncode:
            return "untestable"
        variables = {"PATH": f"{venv}/bin:/usr/bin:/bin", "LANG": "C.UTF-8"}
        with tempfile.TemporaryDirectory() as scratch:
            write_program(work, Path(scratch))
            return outcome(work, ["bash", "run.sh"], cwd=scratch, env=variables | {"HOME": scratch})

    def run_all(_: Cost) -> Outcomes:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return dict(pool.map(lambda pair: (pair[0].version, run(*pair)), reversed(work.builds.items())))

    yield "uv script, cold", measure(work, run_all)
    shutil.rmtree(folder)
    yield "uv script, cold but for Pythons", measure(work, run_all)
    yield "uv script, warm", warm(work, run_all)
    shutil.rmtree(folder)


def with_image_loop(work: Work) -> Iterator[tuple[str, Cost]]:
    name = f"reprobot-bench-{uuid.uuid4().hex[:8]}"
    tags = []

    def build_image(tag: str, context: Path, lines: list[str]) -> bool:
        (context / "Dockerfile").write_text("\n".join(lines))
        tags.append(f"{name}:{tag}")
        command = ["docker", "build", "--quiet", "--force-rm", "--network=host", "--tag", tags[-1], str(context)]
        return subprocess.run(command, capture_output=True).returncode == 0

    def run(build: Build, python: str) -> str:
        context = work.folder / "context" / build.version
        write_program(work, context)
        install = f"RUN python -m pip install --no-cache-dir {shlex.join(requirements(work, build))}"
        if not build_image(build.version, context, [f"FROM {name}:python{python}", install, "COPY . /work"]):
            return "untestable"
        return outcome(work, ["docker", "run", "--rm", "--network=none", "-w", "/work", tags[-1], "bash", "run.sh"])

    def run_all(_: Cost) -> Outcomes:
        return {build.version: run(build, python) for build, python in work.builds.items()}

    try:
        # These stand for the python:X-slim images, which would be pulled.
        for python in set(work.builds.values()):
            context = work.folder / "context" / f"python{python}"
            prefix = conda.install([f"python={python}", "pip", "setuptools", "wheel"], work.folder / "pythons")
            shutil.copytree(prefix, context / "python", symlinks=True)
            shutil.copy(ssl.get_default_verify_paths().cafile, context / "ca.pem")
            lines = [f"FROM {os.environ.get('REPROBOT_BASE_IMAGE') or 'debian:bookworm-slim'}", "COPY . /opt"]
            settings = "ENV PATH=/opt/python/bin:/usr/bin:/bin PIP_CERT=/opt/ca.pem LANG=C.UTF-8"
            if not build_image(f"python{python}", context, [*lines, settings]):
                sys.exit("The base images do not build; check Docker and REPROBOT_BASE_IMAGE.")
        yield "image loop, cold but for Pythons", measure(work, run_all)
        yield "image loop, warm", measure(work, run_all)
    finally:
        subprocess.run(["docker", "rmi", *dict.fromkeys(reversed(tags))], capture_output=True)


def interpreter(work: Work, python: str) -> Path:
    return conda.install(jobs.interpreter_specs(python), work.folder / "pythons")


def requirements(work: Work, build: Build) -> list[str]:
    return [f"{build.distribution}=={build.version}", *work.report.programs[0].requirements]


def write_program(work: Work, folder: Path) -> None:
    files, commands = jobs.steps(work.report.programs[0])
    for name, text in (files | {"run.sh": "\n".join(["set -e", *map(shlex.join, commands), "true"])}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def outcome(work: Work, command: list[str], **options: object) -> str:
    """How a person would read the run: by the report's message, or for a crash by the exit status."""
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", **options)  # type: ignore[call-overload]
    symptom = work.report.symptom
    assert symptom
    if done.returncode > 128 if symptom.kind == "crash" else symptom.message[:60] in done.stdout + done.stderr:
        return "reproduces"
    return "other-failure" if done.returncode else "passes"


def warm(work: Work, run: Callable[[Cost], Outcomes]) -> Cost:
    """The median of five, since a run this short is easily disturbed."""
    return sorted((measure(work, run) for _ in range(5)), key=lambda cost: cost.seconds)[2]


def measure(work: Work, run: Callable[[Cost], Outcomes]) -> Cost:
    os.sync()
    cost, before = Cost(), shutil.disk_usage(work.folder).used

    def note_disk() -> None:
        cost.disk = max(cost.disk, shutil.disk_usage(work.folder).used - before)

    with sampling(note_disk):
        started = time.perf_counter()
        outcomes = run(cost)
        cost.seconds = time.perf_counter() - started
    cost.right = sum(outcomes.get(version) == expected for version, expected in work.expected.items())
    return cost


@contextlib.contextmanager
def sampling(sample: Callable[[], None]) -> Iterator[None]:
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(0.05):
            sample()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


if __name__ == "__main__":
    main()
