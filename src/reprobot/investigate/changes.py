"""Whether later findings say anything new. Pure."""

from typing import Literal

from reprobot.investigate.model import Boundary, Findings, Row


def news(previous: Findings, current: Findings) -> Literal["nothing", "new-release", "changed"]:
    """How the current findings differ from the previous ones.

    `changed` means a new boundary or nightly result, and is announced. `new-release` only updates the table.
    """
    if new_boundaries(previous, current) or nightly_turned(previous, current):
        return "changed"
    outcomes = [
        [
            row.outcome
            for row in findings.results
            if row.kind in ("nightly", "prerelease") or row.version == findings.latest
        ]
        for findings in (previous, current)
    ]
    return "new-release" if current.latest != previous.latest or outcomes[0] != outcomes[1] else "nothing"


def answer_key(findings: Findings) -> list[object]:
    """The parts of the findings that make up the answer. Which releases the search ran on the way is left out."""
    is_whole = findings.mode == "run"
    rows = [findings.main_row, findings.row(findings.latest), newest_decided_row(findings, nightly=True)]
    return [
        [findings.mode, findings.status, findings.confirmed or findings.reported, findings.needs_gpu],
        [findings.program.steps, findings.program.files] if findings.program else None,
        [row and row.outcome for row in rows] if is_whole else [(row.version, row.outcome) for row in findings.results],
        [(each.kind, each.before, each.after, each.good_side, each.narrowings) for each in findings.boundaries],
        sorted({(row.device, row.backend or "") for row in findings.results}),
        findings.options.pythons,
        findings.dependencies,
        findings.obstacles,
    ]


def new_boundaries(previous: Findings, current: Findings) -> list[Boundary]:
    known = {(each.before, each.after) for each in previous.boundaries}
    return [each for each in current.boundaries if (each.before, each.after) not in known]


def nightly_turned(previous: Findings, current: Findings) -> Row | None:
    """The new nightly's row, if it passes where the bug was last seen, or the other way round."""
    was, now = newest_decided_row(previous, nightly=True), newest_decided_row(current, nightly=True)
    # A release may be cut from a branch that lacks the fix, which the nightlies go on having.
    nightlies = [row for row in previous.results if row.kind == "nightly" and row.mark != "neither"]
    known = {row.mark for row in (was, *nightlies[-1:]) if row}
    return now if known and now and now.kind == "nightly" and now.mark not in known else None


def newest_decided_row(findings: Findings, *, nightly: bool) -> Row | None:
    """The newest row that is good or bad, on the device and backend that confirmed the bug."""
    confirmed = findings.row(findings.confirmed or findings.reported)
    kinds = ("release", "nightly") if nightly else ("release",)
    for row in reversed(findings.results):
        in_column = confirmed is None or (row.device, row.backend) == (confirmed.device, confirmed.backend)
        if row.kind in kinds and in_column and row.mark != "neither":
            return row
    return None
