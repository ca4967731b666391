"""Puts reasons, notes and matches into words. No decision depends on this text, so it can be reworded freely."""

from collections.abc import Sequence

from reprobot.investigate.model import Findings, Note, NoteKind, Row
from reprobot.report.model import Credit, Symptom
from reprobot.text import one_line
from reprobot.verdict.messages import unwrapped
from reprobot.verdict.model import Agreement, Reason, ReasonKind

_REASONS: dict[ReasonKind, str] = {
    "exit-code": "exit code {}",
    "still-running": "still running after {} s",
    "not-raised": "no {} is raised",
    "not-printed": "does not print: {}",
    "time": "ran out of time",
    "memory": "hit the memory limit",
    "processes": "hit the limit on processes",
    "disk": "hit the disk limit",
    "too-much-output": "hit the limit on output",
    "not-started": "did not start",
    "not-reached": "never got to: {}",
    "graph-not-run": "this release only builds a graph, which the script never runs",
    "skipped": "the test was skipped",
    "no-gpu": "no GPU on this machine",
    "no-build": "no build for this platform",
    "no-build-for-python": "no build for Python {} on this platform",
    "out-of-time": "not run: out of time",
    "too-few-runs": "too few runs to rule out a flaky bug",
    "needs-network": "needs the network",
    "needs-gpu": "needs a GPU",
    "needs-display": "needs a display",
    "needs-input": "needs input",
    "needs-file": "needs a file that is not here: {}",
    "needs-python": "needs another Python: {}",
    "needs-package": "needs a module that is not here: {}",
    "host-not-listed": "needs a download from a host that is not listed: {}",
    "download-too-large": "needs a download that is past the size limit: {}",
    "too-many-downloads": "asks for more than {} downloads",
    "download-forbidden": "needs a download that is not public: {}",
    "download-failed": "needs a download whose host did not answer: {}",
    "time-ratio": "{ratio:.1f} times the time of {}",
    "memory-ratio": "{ratio:.1f} times the memory of {}",
    "reference": "the others are compared with it",
    "no-reference": "could not be compared with {}",
}
"""`{}` is the reason's quote. A kind that is not listed is shown as its quote alone."""

_NOTES: dict[NoteKind, str] = {
    "not-on-index": "The reported version, {0}, is not on the index, so {1} was tried in its place.",
    "no-version": "The report names no version, so the search started from the latest release, {0}.",
    "not-a-release": "The report names {0}, not a release, so {1} was tried in its place.",
    "doubtful-version": "{0} is no version of this package, so the search started from the latest release, {1}.",
    "failure-adopted": "No symptom was given, so the script's failure on {0} was taken as the bug.",
    "settled-by-contrast": "The report does not pin down what is wrong. "
    "What {0} does, and {1} does not, was taken as the bug.",
    "right-from-working": "What {0} prints was taken as right, since the report says that it works.",
    "right-from-both-sides": "What both {0} and {1} print was taken as right.",
    "working-has-bug": "The report says that {0} works, but it shows the bug here.",
    "only-as-released": "{0} reproduces only with the dependencies of its release date.",
    "only-today": "{0} reproduces only with today's dependencies.",
    "only-full-build": "{0} reproduces only as {1}, not as {2}.",
    "also-installed": "{0} was installed too, where a run asked for it.",
    "unsteady-output": "The output differs from run to run, so changes in it were not searched for.",
    "declared": "A maintainer said that what the script does on {0} is the bug.",
    "declared-the-same": "A maintainer said that what it does on {0} is the same bug.",
    "within-the-noise": "{0} took {1} times the {2} of {3}, in {4} runs of each. That is not clearly above the noise.",
    "nothing-to-compare": "To measure time or memory, the report has to name a release that does better.",
    "backport": "{0} passes because of a backport: it came out after {1}, which still has the bug.",
    "not-searched": "The time budget of {0} minutes ran out. Not searched: {1}.",
    "out-of-time": "The time budget of {0} minutes ran out, so some checks were not made.",
    "unfinished": "The investigation was stopped before it had finished.",
    "open-range": "It reproduces on {0} and passes on {1}; about {2} would tell where that changes.",
    "no-nightly": "No nightly was run: its index could not be reached.",
    "stopped-at-releases": "The search stopped at releases. {0}",
    "nightlies-gone": "The nightlies between {0} and {1} are no longer on the index.",
    "nightlies-alike": "The nightlies between {0} and {1} do not show the change.",
    "no-commits": "No commits were found between {0} and {1}.",
    "commits-alike": "The commits between {0} and {1} do not build or do not show it.",
    "too-large-to-build": "Commits were not tried: a project whose wheel has {0} MB takes too long to build.",
    "passes-as-released": "{0} passes with the dependencies of its release date.",
    "dependency-floor": "Later releases ran with dependencies no older than {0}.",
    "both-pass": "The result depends on Python. {0} reproduces on {1} and {2} passes on {3}, "
    "but on {4} both pass, so that is no boundary.",
    "both-reproduce": "The result depends on Python. {0} reproduces on {1} and {2} passes on {3}, "
    "but on {4} both reproduce, so that is no boundary.",
    "no-common-python": "{0} reproduces on Python {1} and {2} passes on {3}. "
    "They could not be run on one Python, so either may be the cause.",
    "passes-on-newest-python": "{0} passes on Python {1}, where it gets {2}.",
    "no-single-dependency": "Other dependencies change the result on {0}, but no single one was found to do that.",
    "first-tried": "as first tried",
    "release-dependencies": "with the dependencies of its release date",
    "todays-dependencies": "with today's dependencies",
    "full-build": "as {0}, not {1}",
    "other-python": "on the other side's Python",
    "newest-python": "on its newest Python",
    "swapped": "with {0}",
    "further-back": "further back",
    "text": "{0}",
    "other-system": "The reporter is on {0}; these runs were on Linux.",
    "no-gpu": "The reporter has a GPU ({0}); these runs used the CPU.",
    "other-reported-python": "The reporter has Python {0}; {1} ran on {2}.",
    "other-pin": "The reporter has {0} {1}; the run had {2}.",
    "edited": "The script was edited to make it run; the edits are listed below.",
}

_AGREEMENTS: dict[Agreement, str] = {
    "class": "the exception's class",
    "message": "the message",
    "reworded-message": "the distinctive part of the message",
    "line": "the failing line",
    "signal": "the crash",
    "output": "the wrong output",
    "missing-output": "the absence of the expected output",
    "missing-exception": "the absence of the expected exception",
    "assertion": "the snippet's own assertion",
    "exit-code": "the exit code",
    "warning": "the warning or log line",
    "category": "the warning's category",
    "time-limit": "no end within the time limit",
    "text": "the text given as expected",
    "measurement": "the rise in time or memory, in alternating runs",
}


def reason_in_words(reason: Reason) -> str:
    quote = reason.quote or ("exception" if reason.kind == "not-raised" else "")
    return _REASONS.get(reason.kind, "{}").format(quote, ratio=reason.ratio)


def detail(row: Row) -> str:
    """The row's reason in words, such as "2 of 5 runs: exit code 1"."""
    words = reason_in_words(row.reason)
    return f"{row.reason.times} of {row.runs} runs: {words}" if row.reason.times else words


def note_in_words(note: Note | None) -> str:
    return _NOTES[note.kind].format(*note.values) if note else ""


def credit_in_words(credit: Credit) -> str:
    """The start of a sentence, such as "The script comes from". The caller adds which post that is."""
    return f"The {listing(credit.gave)} {'come' if credit.gave[1:] else 'comes'} from"


def matched(findings: Findings) -> str:
    """What the confirming run has in common with the report."""
    return listing([_AGREEMENTS[each] for each in findings.agreed]) or findings.stored_match


def symptom_in_words(symptom: Symptom | None) -> str:
    if symptom is None:
        return ""
    if symptom.kind in ("missing-output", "missing-exception"):
        kind: ReasonKind = "not-printed" if symptom.kind == "missing-output" else "not-raised"
        return one_line(reason_in_words(Reason(kind, symptom.expected)), 300)
    code = f"exit code {symptom.exit_code}" if symptom.exit_code else ""
    told = symptom.actual or unwrapped(symptom.message).partition("\n")[0]
    return one_line(": ".join(filter(None, [symptom.exception, symptom.signal, code, told])), 300)


def cut_short(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}\n… (cut short)"


def listing(items: Sequence[str], most: int = 6) -> str:
    """The items as "a, b and c". Beyond `most`, the last ones are counted, as in "a, b and 5 more"."""
    shown = [*items[: most - 1], f"{len(items) - most + 1} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
