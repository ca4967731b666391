"""`reprobot parse`: shows how reports are read. It runs nothing and uses no network."""

import argparse
import json
import textwrap
from collections.abc import Iterator
from functools import partial
from typing import Any

import msgspec

from reprobot.errors import EmptyReportError
from reprobot.profiles import Profile, load_profile
from reprobot.report.model import Program, Report
from reprobot.report.posts import split_posts
from reprobot.report.read import read_report, with_script
from reprobot.report.thread import read_thread
from reprobot.sources.files import is_python, read_text
from reprobot.text import one_line, printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="a report, a notebook, a .py file, or - for standard input"
    )
    parser.add_argument("--package", metavar="NAME", help="the package under test (default: guessed from the report)")
    parser.add_argument("--json", action="store_true", help="print one line of JSON per file")


def main(arguments: argparse.Namespace) -> int:
    profile = load_profile(arguments.package) if arguments.package else None
    for file in arguments.files:
        report = _read(file, profile)
        print(json.dumps(_as_json(report)) if arguments.json else printable("\n".join(_as_text(file, report))))
    return 0


def _read(file: str, profile: Profile | None) -> Report:
    text = read_text(file)
    try:
        if is_python(file, text):
            return with_script(Report(), text, profile)
        return read_thread(split_posts(text), partial(read_report, profile=profile))
    except EmptyReportError as error:
        raise EmptyReportError(f"{file}: {error}") from None


def _as_json(report: Report) -> dict[str, Any]:
    steps = report.programs[0].steps if report.programs else ()
    return {
        "schema": 1,
        **msgspec.to_builtins(report),
        **msgspec.to_builtins({"steps": steps, "symptom": report.symptom}),
    }


def _as_text(file: str, report: Report) -> Iterator[str]:
    yield one_line(file)
    facts = {
        "Package": report.package or "not known; name it with --package",
        "Fails on": ", ".join(report.versions) or report.revision,
        "Works on": ", ".join(report.working_versions),
        "Python": report.python,
        "System": report.os,
        "GPU": report.gpu,
        "Backend": report.backend,
        "Pins": ", ".join(f"{name} {version}" for name, version in report.pins.items()),
        "Links": ", ".join(report.links),
        "Code": report.code,
    }
    yield from (_row(label, value) for label, value in facts.items() if value)
    yield from (_row("Obstacle", f"{each.kind} {', '.join(each.subjects)}") for each in report.obstacles)
    for symptom in report.symptoms:
        details = msgspec.structs.asdict(symptom)
        marking = "" if symptom.is_marked else ", not marked as the bug"
        yield _row("Symptom", f"{details.pop('kind')} ({details.pop('source')}{marking})")
        yield from (_row(f"  {label}", str(value)) for label, value in details.items() if value and value is not True)
    for number, program in enumerate(report.programs, 1):
        yield from _program_as_text(number, program)
    yield ""


def _program_as_text(number: int, program: Program) -> Iterator[str]:
    yield f"\n  Program {number}"
    yield from (_row("  needs", requirement) for requirement in program.requirements)
    yield from (_row("  repair", repair) for repair in program.repairs)
    yield from (_row("  file", path) for path in program.files)
    for step in program.steps:
        yield _row("  step", " ".join(["pytest" if step.pytest else step.kind, step.name, *step.arguments]))
        yield textwrap.indent(step.code.rstrip().replace("##[", "## ["), "    | ", lambda _: True)


def _row(label: str, value: str) -> str:
    return f"  {label:<12}{one_line(value)}"
