"""Findings to an entry of the overview. Pure."""

import re
from collections.abc import Iterable

from reprobot.cache.records import digest
from reprobot.investigate.model import Findings
from reprobot.render.headline import headline
from reprobot.render.program import program_as_text
from reprobot.render.wording import cut_short
from reprobot.sweep.model import GROUPS, Entry, Group
from reprobot.text import one_line
from reprobot.verdict.messages import is_distinctive, words
from reprobot.verdict.model import Outcome
from reprobot.verdict.script import Script

_LONGEST_SCRIPT = 6000


def entry_of(source: str, title: str, findings: Findings) -> Entry:
    latest = findings.row(findings.latest)
    script = program_as_text(findings.program) if findings.program else ""
    fails_elsewhere = latest and latest.outcome == "other-failure" and latest.reason.kind != "same-line"
    return Entry(
        source=source,
        group=group_of(findings),
        title=one_line(title),
        headline=headline(findings),
        package=findings.package,
        script=cut_short(script, _LONGEST_SCRIPT),
        outcomes=_outcomes(findings),
        is_regression=findings.is_regression,
        is_outdated=findings.status == "reproduced" and bool(fails_elsewhere),
        likeness=_likeness(findings),
    )


def group_of(findings: Findings) -> Group:
    if findings.status != "reproduced":
        return "needs-info" if findings.needs_info else "cannot-tell"
    nightlies = [row for row in findings.results if row.kind == "nightly"]
    if any(row and row.mark == "bad" for row in (findings.row(findings.latest), *nightlies[-1:])):
        return "still-there"
    return "fixed" if findings.is_fixed_in_latest else "cannot-tell"


def by_urgency(entries: Iterable[Entry]) -> list[Entry]:
    """The entries by group, with the fixed ones first. Within a group, regressions come first."""
    return sorted(entries, key=lambda each: (GROUPS.index(each.group), not each.is_regression))


def duplicates(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """The sets of likely duplicates: the entries that share a `likeness`, keyed by it."""
    alike: dict[str, list[Entry]] = {}
    for entry in entries:
        alike.setdefault(entry.likeness, []).append(entry)
    return {likeness: found for likeness, found in alike.items() if likeness and len(found) > 1}


def _outcomes(findings: Findings) -> dict[str, Outcome]:
    rows = (findings.row(row.version) for row in findings.results if row.kind not in ("local", "commit"))
    return {"nightly" if row.kind == "nightly" else row.version: row.outcome for row in rows if row}


def _likeness(findings: Findings) -> str:
    """A digest of the symptom and boundaries, which likely duplicates share. Empty if the symptom is too vague."""
    oracle = findings.oracle
    if not (oracle.is_confirmed and oracle.symptom and findings.program):
        return ""
    wrong = "\n".join(line for each in oracle.wrong for line in each.lines)
    message = oracle.failure.message if oracle.failure else oracle.symptom.message
    script = Script(findings.program)
    # A bare segfault or `False` is common to many bugs, so there the failing calls must agree too.
    calls = {name for place in oracle.places for name in re.findall(r"(\w+)\(", script.text(place))} - {"print"}
    if not (is_distinctive(message) or calls):
        return ""
    symptom = [oracle.symptom.kind, oracle.failure and oracle.failure.bare_name, sorted(words(message)), wrong]
    boundaries = [group_of(findings), findings.first_bad, findings.first_fixed]
    return digest(findings.package, symptom, [] if is_distinctive(message) else sorted(calls), boundaries)
