"""Runs each labelled report that needs no GPU, network or other system on its reported release, and counts outcomes.

The folder holds ID.md files and labels.jsonl, whose lines have id, package, code, symptom and shapes.
"""

import argparse
import json
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import msgspec

from reprobot.investigate.entry import investigate
from reprobot.investigate.lab import Lab, open_lab
from reprobot.investigate.model import Findings, Request
from reprobot.investigate.versions import Versions
from reprobot.options import Options
from reprobot.render.wording import detail, matched
from reprobot.report.read import read_report
from reprobot.settings import Settings

NEEDS_MORE = {"hardware", "download", "needs-file", "os-specific"}
KINDS = {"exception": "exception or crash", "crash": "exception or crash", "wrong-output": "wrong output"}
TARGET = 0.75


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="ID")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="write each report's findings here")
    arguments = parser.parse_args()
    labels = [json.loads(line) for line in (arguments.folder / "labels.jsonl").read_text().splitlines()]
    labels = [label for label in labels if label["code"] == "runnable" and not NEEDS_MORE & set(label["shapes"])]
    labels = [label for label in labels if not arguments.only or label["id"] in arguments.only]
    labels.sort(key=lambda label: (label["package"], str(label["version"])))
    counts: dict[str, Counter[str]] = {}
    with open_lab(Settings()) as lab, ThreadPoolExecutor(lab.workers) as pool:
        for label, findings in zip(
            labels, pool.map(lambda each: run(each, arguments.folder, lab), labels), strict=True
        ):
            outcome, words = result(findings)
            counts.setdefault(KINDS.get(label["symptom"], "other"), Counter())[outcome] += 1
            print(f"{label['id']} ({label['symptom']}, {findings.reported}): {outcome}: {words}", flush=True)
            if arguments.keep:
                (arguments.keep / f"{label['id']}.json").write_bytes(msgspec.json.encode(findings))
    for kind, counted in counts.items():
        print(f"{kind}: {', '.join(f'{count} {outcome}' for outcome, count in counted.most_common())}")
    failures = counts.get("exception or crash", Counter())
    installed = failures.total() - failures["does not install"]
    print(f"Confirmed {failures['reproduces']} of the {installed} exception and crash reports whose release installs.")
    return int(failures["reproduces"] < TARGET * installed)


def run(label: dict[str, Any], folder: Path, lab: Lab) -> Findings:
    profile = lab.profile(label["package"])
    report = read_report((folder / f"{label['id']}.md").read_text(), profile)
    versions = Versions(profile.title, lab.catalog.releases(profile.name), list)
    reported, _ = versions.reported(report, None, None)
    options = Options(package=profile.name, reported=reported.version, versions=reported.version)
    return investigate(Request("run", report, options), lab)


def result(findings: Findings) -> tuple[str, str]:
    if not findings.results:
        return "not run", ", ".join(obstacle.kind for obstacle in findings.obstacles)
    row = findings.results[0]
    return row.outcome if row.runs else "does not install", f"{detail(row)} [{matched(findings)}]".removesuffix(" []")


if __name__ == "__main__":
    sys.exit(main())
