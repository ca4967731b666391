"""The answer in plain sentences, of which two make the headline. Each claims only what a row or a boundary shows."""

from collections.abc import Sequence
from typing import get_args

from reprobot.investigate.model import Boundary, Dependency, Findings, Narrowing, Row
from reprobot.render.obstacles import why_not_run
from reprobot.render.wording import detail, listing
from reprobot.text import one_line
from reprobot.verdict.model import Refusal, Resource

_VERBS = {
    "reproduces": "reproduces it",
    "passes": "passes",
    "other-failure": "fails in another way",
    "untestable": "could not be tested",
    "flaky": "is flaky",
    "unjudged": "runs, but is not known to be right",
}


def headline(findings: Findings) -> str:
    return " ".join(_sentences(findings)[:2])


def further_facts(findings: Findings) -> list[str]:
    """The sentences after the first two, which the headline has no room for."""
    return _sentences(findings)[2:]


def _sentences(findings: Findings) -> list[str]:
    if findings.status == "not-runnable" and not findings.results:
        sentences = [why_not_run(findings.obstacles)]
    elif findings.mode == "versions":
        sentences = _by_outcome(findings.results)
    elif findings.mode == "bisect":
        sentences = _changes(findings) or _no_change(findings)
    elif findings.status == "reproduced":
        sentences = _history(findings)
    else:
        sentences = [_not_confirmed(findings), *_changes(findings)]
    local = [row for row in findings.results if row.kind == "local" and findings.mode != "versions"]
    return [one_line(each, 300) for each in [*sentences, *(f"{row.version} {_VERBS[row.outcome]}." for row in local)]]


def describe(boundary: Boundary) -> str:
    """One change, with its cause where a dependency was shown to be it."""
    cause = boundary.dependency
    if cause is None:
        return f"{_change(boundary)}."
    versions = f"{cause.reproduces} fails and {cause.passes} passes"
    link = "by a change in" if boundary.kind == "fix" else "caused by"
    return f"{_change(boundary)}, {link} {cause.name}: {versions}."


def _history(findings: Findings) -> list[str]:
    """The sentences for a reproduced bug: where it was seen and came in, its state today, then other changes."""
    origin = next((each for each in findings.boundaries if _is_plain_regression(each)), None)
    later = [each for each in findings.boundaries if each.kind in ("fix", "return", "change") and _spans_versions(each)]
    latest = findings.row(findings.latest)
    ending = later[-1] if later and not (latest and latest.mark == "bad") else None
    today = [describe(ending)] if ending else []
    # After a fix, the table and the next step say that the latest release passes.
    today += [] if ending and findings.is_fixed_in_latest else _latest(findings)
    changes = _changes(findings, told=[each for each in (origin, ending) if each])
    # For an unfixed bug that was bisected, the commit is the most useful second sentence.
    first = [_narrowed(origin.narrowings[-1])] if origin and origin.narrowings and not ending else today[:1]
    rest = [*_causes(findings), *changes, *today, *_nightly(findings)]
    return list(dict.fromkeys([f"{_confirmation(findings)}{_origin_clause(origin, findings)}.", *first, *rest]))


def _is_plain_regression(boundary: Boundary) -> bool:
    """Whether the boundary is a regression from a release that was right, with no dependency as its cause."""
    is_regression = boundary.kind == "regression" and boundary.good_side == "right"
    return is_regression and boundary.dependency is None and _spans_versions(boundary)


def _spans_versions(boundary: Boundary) -> bool:
    """Whether the boundary is between two versions, and not between nightlies or commits of one release."""
    return boundary.before != boundary.after


def _origin_clause(regression: Boundary | None, findings: Findings) -> str:
    """The clause on how the bug came in, such as ", a regression in 2.1" or ", caused by numpy". May be empty."""
    if regression is None:
        return "".join(
            f", caused by {each.name}" for each in findings.dependencies[:1] if _caused_only_regressions(each, findings)
        )
    if regression.after == findings.confirmed or regression.hidden:
        return f", a regression from {regression.before}"
    return f", a regression in {regression.after}"


def _caused_only_regressions(dependency: Dependency, findings: Findings) -> bool:
    """Whether the dependency is the cause of regressions only, and of no other boundary such as a fix."""
    return all(each.kind == "regression" for each in findings.boundaries if each.dependency == dependency)


def _confirmation(findings: Findings) -> str:
    """The headline's opening, such as "Reproduced on 2.16.1 on a GPU", with no full stop."""
    row = findings.row(findings.confirmed or findings.reported)
    if row is None:
        return "Reproduced"
    reported = findings.row(findings.reported)
    return "".join(
        [
            f"Reproduced on {row.version}",
            " on a GPU" if row.device == "gpu" else "",
            f" with {row.backend}" if len(findings.options.backends) > 1 else "",
            f" in {row.hits} of {row.runs} runs" if row.outcome == "flaky" else "",
            f" with Python {row.python} (not with {findings.good_python})" if findings.good_python else "",
            f" ({reported.version} {_VERBS[reported.outcome]})" if reported and reported.version != row.version else "",
        ]
    )


def _causes(findings: Findings) -> list[str]:
    """A sentence for each dependency that flips the result, unless a boundary's sentence names it already."""
    at_boundaries = {boundary.dependency for boundary in findings.boundaries if _spans_versions(boundary)}
    causes = [each for each in findings.dependencies if each not in at_boundaries]
    return [f"With {each.name} {each.reproduces} it fails, and with {each.passes} it passes." for each in causes]


def _changes(findings: Findings, told: Sequence[Boundary] = ()) -> list[str]:
    """A sentence for each boundary that is not in `told`, and for each one's narrowest nightly or commit range."""
    sentences = []
    oldest = next((row for row in findings.results if row.mark == "bad"), None)
    has_origin = any(
        boundary.kind in ("regression", "arrival") or (oldest and boundary.after == oldest.version)
        for boundary in findings.boundaries
    )
    if findings.mode == "run" and oldest and not has_origin and oldest.version != findings.confirmed:
        sentences.append(f"Already there in {oldest.version}.")
    for boundary in findings.boundaries:
        if _spans_versions(boundary) and boundary not in told:
            sentences.append(describe(boundary))
        sentences += map(_narrowed, boundary.narrowings[-1:])
    return sentences


def _change(boundary: Boundary) -> str:
    before, after = boundary.before, boundary.after
    when = f"somewhere after {before}, up to {after}" if boundary.hidden else f"in {after}"
    if boundary.kind == "arrival":
        if boundary.is_new_feature:
            return f"There since the feature arrived in {after}"
        return f"There since at least {after}; {before} fails in another way"
    if boundary.good_side == "exception":
        return f"The crash became a clean exception {when}"
    if boundary.kind == "change" or boundary.good_side == "different":
        return f"The output changed {when}"
    if boundary.kind == "regression":
        return f"Regression from {before}, introduced {when}"
    return f"{'Fixed' if boundary.kind == 'fix' else 'Back again'} {when}"


def _narrowed(narrowing: Narrowing) -> str:
    before, after = narrowing.before, narrowing.after
    if narrowing.kind == "nightly":
        sides = f"{before.version} ({_side_verb(before.outcome)}) and {after.version} ({_side_verb(after.outcome)})"
        return f"The change lies between {narrowing.distribution} {sides}."
    if narrowing.hidden:
        count = len(narrowing.hidden) + 1
        return f"The change is in one of the {count} commits after {before.version}, up to {after.version}."
    return f"The commit is {after.version}, “{one_line(after.subject or '', 100)}”."


def _side_verb(outcome: str) -> str:
    return "fails" if outcome in ("reproduces", "flaky") else _VERBS[outcome]


def _latest(findings: Findings) -> list[str]:
    """The sentence on the latest release, as a list that is empty if there is nothing to say."""
    latest = findings.row(findings.latest)
    if latest is None:
        return []
    if latest.mark == "bad":
        good = findings.latest_good_python
        return [f"Still in the latest release{f' on Python {latest.python}, not on {good}' if good else ''}."]
    if last := _last_seen(findings):
        return [f"Last seen in {last.version}; {_latest_clause(latest, findings)}."]
    words = _latest_clause(latest, findings)
    return [f"{words[0].upper()}{words[1:]}."] if latest.version != findings.reported else []


def _latest_clause(row: Row, findings: Findings) -> str:
    """A clause on a latest release that does not show the bug.

    It sets apart a failure on the same line, so that an error that was only reworded does not read as a fix.
    """
    if row.outcome != "other-failure":
        return f"the latest release {_VERBS[row.outcome]}"
    if row.reason.kind != "same-line":
        return "the script no longer runs on the latest release"
    if any(boundary.good_side == "exception" for boundary in findings.boundaries):
        return "the latest release raises an exception there"
    return "the latest release still fails on the same line, with another error"


def _nightly(findings: Findings) -> list[str]:
    """The sentence on the newest nightly, as a list that is empty unless it differs from the latest release."""
    latest = findings.row(findings.latest)
    nightlies = [row.version for row in findings.results if row.kind == "nightly"]
    nightly = findings.row(nightlies[-1]) if nightlies and nightlies[-1] != findings.confirmed else None
    if nightly and latest and nightly.outcome not in (latest.outcome, "untestable"):
        return [f"The nightly {_VERBS[nightly.outcome]}."]
    return []


def _last_seen(findings: Findings) -> Row | None:
    """Where no fix was found, the newest release that shows the bug, unless that is the confirmed one."""
    hits = [row for row in findings.results if row.mark == "bad" and row.kind == "release"]
    is_open = not findings.boundaries or findings.boundaries[-1].kind not in ("fix", "change")
    return hits[-1] if hits and is_open and hits[-1].version != findings.confirmed else None


def _not_confirmed(findings: Findings) -> str:
    row = findings.row(findings.reported)
    if row is None:
        return "Nothing could be run."
    if findings.status == "not-runnable" and row.mark == "good":
        on_gpu = next(each for each in findings.results if (each.version, each.device) == (row.version, "gpu"))
        return (
            f"Cannot tell: {row.version} passes on the CPU, but was not run on a GPU ({one_line(detail(on_gpu), 120)})."
        )
    if row.outcome == "unjudged":
        return f"Cannot tell: the script runs cleanly on {row.version}, but nothing shows whether its result is right."
    if row.outcome == "untestable":
        is_the_scripts = row.reason.kind in (*get_args(Resource), *get_args(Refusal), "not-reached")
        reason = f"the script {detail(row)}" if is_the_scripts else detail(row)
        return f"Cannot tell on {row.version}: {one_line(reason, 230).rstrip('.')}."
    if row.mark != "good":
        return f"Cannot tell: on {row.version} the script fails, but not in a way that the report shows."
    others = {each.version for each in findings.results if each.mark == "good"} - {row.version}
    also = f" or on {len(others)} other build{'s' if len(others) > 1 else ''}" if others else ""
    return f"Not reproduced on {row.version}{also}."


def _no_change(findings: Findings) -> list[str]:
    none = f"No boundary was found in this range{' so far' if findings.is_unfinished else ''}."
    return [none, *_by_outcome([*findings.results[:1], *findings.results[1:][-1:]])]


def _by_outcome(rows: Sequence[Row]) -> list[str]:
    """A sentence for each outcome, such as "Passes on 1.0 and 1.1"."""
    openings = {
        "reproduces": "Reproduced on",
        "flaky": "Flaky on",
        "passes": "Passes on",
        "unjudged": "Runs cleanly, with nothing to judge by, on",
        "other-failure": "Fails in another way on",
        "untestable": "Could not be tested on",
    }
    has_repeated_versions = len({row.version for row in rows}) < len(rows)
    sentences = []
    for outcome, opening in openings.items():
        names = [
            _version_with_setup(row) if has_repeated_versions else row.version for row in rows if row.outcome == outcome
        ]
        sentences += [f"{opening} {listing(names)}."] if names else []
    return sentences


def _version_with_setup(row: Row) -> str:
    """The row's version with what tells it from that version's other rows, as in "2.1 (Python 3.11, GPU)"."""
    how = [f"Python {row.python}", row.backend, "GPU" if row.device == "gpu" else None]
    return f"{row.version} ({', '.join(filter(None, how))})"
