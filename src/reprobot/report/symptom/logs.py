"""Finds the warning or log line that a report is about, and ignores those that only happen to be in its log."""

import re
from collections.abc import Iterator, Sequence

from reprobot.report.captions import find_claim
from reprobot.report.model import Symptom
from reprobot.report.text.lines import LOG, PYTHON_WARNING, log_level
from reprobot.report.vocabulary import Vocabulary

_ABOUT_LOGS = re.compile(r"warn|\blog(?:s|ged|ging)?\b(?!\()|spam|deprecat|\bmessages?\b|\bnois[ey]|stderr", re.I)
_WARNS = re.compile(r"warn(?:ing|s)|\bstderr\b|\blog (?:line|message)", re.IGNORECASE)
_WAS_QUIET = re.compile(r"did(?:n't| not) warn|(?:was|were) (?:quiet|silent)")
_CATEGORY = re.compile(r"\b([A-Z]\w{0,60}Warning)\b(?:: ([^`\"]+))?")
_WORD = re.compile(r"[a-z]{3,}")


def is_noise(line: str, vocabulary: Vocabulary) -> bool:
    """Whether the profile lists the line as one that healthy runs print too."""
    return any(noise in line for noise in vocabulary.reading.noise)


def find_warning(title: str, output: Sequence[str], prose: Sequence[str], vocabulary: Vocabulary) -> Symptom | None:
    """The warning or log line most like the title, if the title quotes it or the report speaks of warnings."""
    words = [line for line in prose if not LOG.match(line) and not PYTHON_WARNING.match(line)]
    headline = title or next(iter(words), "")
    headline_words = _words(headline)
    told_words = headline_words.union(*map(_words, words[:20]))
    is_subject = bool(find_claim(_ABOUT_LOGS, [headline]))
    is_mentioned = is_subject or bool(find_claim(_WARNS, words)) or any(map(_WAS_QUIET.search, words))
    ranked = []
    for line, symptom in _warnings([*output, *prose]):
        own_words = _words(line)
        shared = len(headline_words & own_words)
        is_in_headline = shared >= max(4, 0.6 * len(headline_words))
        is_usual = is_noise(line, vocabulary) or log_level(line) == "I"
        if is_in_headline or (is_mentioned and not is_usual) or (is_subject and find_claim(_WARNS, [headline])):
            ranked.append(((is_in_headline, not is_usual, shared, is_usual * len(told_words & own_words)), symptom))
    if ranked:
        return max(ranked, key=lambda each: each[0])[1]
    return warning_spoken_of([title, *words]) if is_subject else None


def python_warning(output: Sequence[str], vocabulary: Vocabulary) -> Symptom | None:
    """The first Python warning in the output that is not noise."""
    shown = (symptom for line, symptom in _warnings(output) if symptom.exception and not is_noise(line, vocabulary))
    return next(shown, None)


def warning_spoken_of(prose: Sequence[str]) -> Symptom | None:
    """A warning whose category a sentence names, as in "I get a FutureWarning"."""
    named = find_claim(_CATEGORY, (line for line in prose if not PYTHON_WARNING.match(line)))
    return (
        Symptom("warning", named[1], (named[2] or "").strip(), source="literal" if named[2] else "phrase")
        if named
        else None
    )


def _words(line: str) -> set[str]:
    return set(_WORD.findall(line[:1000].lower()))


def _warnings(lines: Sequence[str]) -> Iterator[tuple[str, Symptom]]:
    """Each line that is a Python warning or a log line short of fatal, with its symptom."""
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        # Some messages start on the line after their category.
        whole = f"{line} {following.strip()}" if line.endswith("Warning:") else line
        if "Warning: " in whole and (found := PYTHON_WARNING.match(whole)):
            yield whole, Symptom("warning", found["category"], found["message"].rstrip("`"), source="block")
        elif log_level(line) in ("I", "W", "E") and "All log messages before" not in line:
            yield line, Symptom("warning", message=line.strip().strip("`"), source="block")
