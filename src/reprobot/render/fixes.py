"""A verification, a reduction and a regression test, in words."""

from reprobot.environment.jobs import steps
from reprobot.investigate.model import DeclinedError, Reduction, RegressionTest, Verification
from reprobot.render.headline import headline
from reprobot.render.markdown import code, fence, prose
from reprobot.render.wording import detail, listing, reason_in_words
from reprobot.text import one_line

_DECLINED = {
    "no-longer-reproduces": "The stored script no longer shows the bug on the releases that did.",
    "hidden-by-set-up": "Cannot tell: the local build passes, but so does the bad release with the same Python and "
    "dependencies.",
    "no-right-value": "No test is given: the report does not say what the right output is, and no release shows it.",
    "measured": "A slowdown or memory growth shows only beside another release, so it is not reduced and gets no test.",
    "flaky": "No test is given: the bug shows only in some runs, so the test would be flaky.",
    "does-not-tell": "No test is given: none that was tried failed on the bad build and passed on the good one.",
}


def why_declined(error: DeclinedError) -> str:
    """Why `verify`, `reduce` or `export` has no result, as a sentence."""
    if error.kind == "not-reproduced":
        return f"The bug must first be seen on a release. {headline(error.findings)}"
    if error.reason:
        return f"No test is given, because it could not be run: {reason_in_words(error.reason).rstrip('.')}."
    return _DECLINED[error.kind]


def verification_in_words(verification: Verification, name: str) -> str:
    """Whether the local build, which is called `name`, has the bug, as a sentence."""
    row, confirmed = verification.row, verification.findings.confirmed
    if row.mark == "good":
        return f"Fixed: {name} passes, and {confirmed} shows the bug."
    if row.mark == "bad":
        return f"Still there: {name} shows the bug, as {confirmed} does."
    if row.outcome == "unjudged":
        return f"Cannot tell: {name} no longer does what {confirmed} does, but nothing shows that its result is right."
    how = "the script fails differently" if row.outcome == "other-failure" else "the script could not be run"
    return f"Cannot tell: on {name} {how} ({one_line(detail(row), 300).rstrip('.')})."


def reduction_in_words(reduction: Reduction) -> str:
    sizes = f"from {reduction.lines_before} lines to {reduction.lines_after}"
    passes = f" and passes on {listing(reduction.good)}" if reduction.good else "; no release is known to pass"
    if reduction.differs:
        passes = f" and prints something else on {reduction.differs}, as before"
    more = "" if reduction.is_finished else " The time ran out, so it may shrink further."
    return f"Reduced {sizes}. It shows the bug on {reduction.bad}{passes}.{more}"


def regression_test_in_words(test: RegressionTest) -> str:
    passes = f" and passes on {test.good}" if test.good else "; no release is known to pass, so it was not seen passing"
    mark = " It is marked as a strict xfail: remove the mark with the fix." if test.is_open else ""
    return f"The test fails on {test.bad}{passes}.{mark}"


def render_reduction(reduction: Reduction) -> str:
    files = steps(reduction.program)[0]
    blocks = [
        (f"{code(one_line(name))}:\n\n" if len(files) > 1 else "")
        + fence(text, "python" if name.endswith(".py") else "text")
        for name, text in files.items()
    ]
    return "\n\n".join([f"**{prose(one_line(reduction_in_words(reduction), 400))}**", *blocks])


def render_test(test: RegressionTest) -> str:
    return f"**{prose(one_line(regression_test_in_words(test), 400))}**\n\n{fence(test.source, 'python')}"
