"""Why a report cannot be run, and what would make it runnable."""

from collections.abc import Callable, Sequence

from reprobot.investigate.model import Findings
from reprobot.report.model import Obstacle
from reprobot.text import one_line

Quote = Callable[[str], str]

_SUMMARIES = {
    "no-code": "it has no code",
    "syntax": "its code does not parse",
    "undefined-names": "its code uses names that it never defines",
    "missing-file": "it reads files that are not here",
    "never-called": "its code stops short",
    "language": "its code is not Python",
    "link": "its code is behind a link that could not be read",
}
_REQUESTS = {
    "no-code": "Could you add a short Python script that shows the problem, with its imports and made-up data?",
    "syntax": "This line does not parse: {}. Could you paste the script again, exactly as you ran it, in a code block?",
    "undefined-names": "The script uses {} without defining {it}. Could you add that? Made-up data is fine.",
    "missing-file": "Nothing in the report writes {}. Could you add the lines that create {it}?",
    "never-called": "{} {is} defined but never called. Was the end of the script cut off?",
    "language": "The failing program is in {}, and only Python can be run here. "
    "A short Python script that fails in the same way would make this report runnable.",
    "link": "{} could not be read: only public gists, GitHub files and attachments can be. "
    "Could you paste the code into the report?",
}


def summary(obstacles: Sequence[Obstacle]) -> str:
    reasons = []
    for obstacle in obstacles or [Obstacle("no-code")]:
        is_named = obstacle.kind == "language" and obstacle.subjects
        reasons.append(f"its code is {obstacle.subjects[0]}, not Python" if is_named else _SUMMARIES[obstacle.kind])
    return ", and ".join(list(dict.fromkeys(reasons))[:2])


def requests(findings: Findings, quote: Quote) -> list[str]:
    """One request for each thing that is missing. `quote` makes the report's own words safe to show."""
    if findings.status != "not-runnable":
        return []
    if findings.results and not findings.obstacles:
        lacks_data = any(row.reason.kind in ("needs-network", "needs-file", "needs-input") for row in findings.results)
        return [
            "Scripts run with no network, input or files of yours. Could this one make up its data instead?"
        ] * lacks_data
    return list(dict.fromkeys(_request(each, quote) for each in findings.obstacles[:8] or [Obstacle("no-code")]))


def _request(obstacle: Obstacle, quote: Quote) -> str:
    subjects = [one_line(subject, 150) for subject in obstacle.subjects[:8]]
    if obstacle.kind == "language" and subjects and subjects[0].replace("+", "").isalpha():
        named = subjects[0]
    else:
        named = ", ".join(map(quote, subjects)) + (" and more" if obstacle.subjects[8:] else "")
    words = {"it": "them", "is": "are"} if len(subjects) > 1 else {"it": "it", "is": "is"}
    return _REQUESTS[obstacle.kind].format(named or "something", **words)
