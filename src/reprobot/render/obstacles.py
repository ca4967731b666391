"""Why a report cannot be run, and what would make it runnable."""

from collections.abc import Callable, Sequence

from reprobot.investigate.model import Findings
from reprobot.report.model import Obstacle
from reprobot.text import one_line

Quote = Callable[[str], str]

_SUBJECTS = {"language": "code in {}", "build": "building or installing the package", "platform": "an app on {}"}
_SUMMARIES = {
    "no-code": "it has no code",
    "syntax": "its code does not parse",
    "undefined-names": "its code uses names that it never defines",
    "missing-file": "it reads files that are not here",
    "never-called": "its code stops short",
    "link": "its code is behind a link that could not be read",
}
_QUESTIONS = {
    "no-code": "Could you add a short Python script that shows the problem, with its imports and made-up data?",
    "syntax": "This line does not parse: {}. Could you paste the script again, exactly as you ran it, in a code block?",
    "undefined-names": "The script uses {} without defining {it}. Could you add that? Made-up data is fine.",
    "missing-file": "Nothing in the report writes {}. Could you add the lines that create {it}?",
    "never-called": "{} {is} defined but never called. Was the end of the script cut off?",
    "link": "{} could not be read: only public gists, GitHub files and attachments can be. "
    "Could you paste the code into the report?",
}


def why_not_run(obstacles: Sequence[Obstacle]) -> str:
    """The headline for a report that could not be run, with at most two reasons."""
    first, *_ = obstacles or [Obstacle("no-code")]
    if first.is_another_subject:
        subject = _SUBJECTS[first.kind].format(*first.subjects[:1], "another language")
        return f"Not run: this report is about {subject}, not about a Python script."
    reasons = dict.fromkeys(_SUMMARIES[each.kind] for each in obstacles or [first])
    return f"Cannot run this report yet: {', and '.join(list(reasons)[:2])}."


def questions_for_reporter(findings: Findings, quote: Quote) -> list[str]:
    """A question for each thing that the report lacks. `quote` makes the report's own words safe to show."""
    if findings.status != "not-runnable" or not findings.needs_info:
        return []
    if not findings.obstacles:
        return ["Scripts get no input or files of yours, and only some downloads. Could this one make up its data?"]
    return list(dict.fromkeys(_question(each, quote) for each in findings.obstacles[:8]))


def _question(obstacle: Obstacle, quote: Quote) -> str:
    subjects = [one_line(subject, 150) for subject in obstacle.subjects[:8]]
    named = ", ".join(map(quote, subjects)) + (" and more" if obstacle.subjects[8:] else "")
    words = {"it": "them", "is": "are"} if len(subjects) > 1 else {"it": "it", "is": "is"}
    return _QUESTIONS[obstacle.kind].format(named or "something", **words)
