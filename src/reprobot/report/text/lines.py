"""What a single line of a report looks like."""

import re

TRACEBACK = re.compile(r"Traceback \((?:most recent call|innermost) last\)")
FRAME = re.compile(
    r"\s*+(?:File [\"'“].{1,400}?[\"'”], line \d|File \S{1,400}:\d+|(?:Cell|Input) In ?\[\d|<ipython-input-"
    r"|\[?\S{1,400}\.pyx?c?(?:\]\(\S+\))? in [\w<]|\S{1,400}\.pyx?:\d+: in |-{1,6}> ?\d+ )"
)
"""A frame of a Python, IPython or pytest traceback, such as `File "a.py", line 3` or `----> 2 f()`."""
LOG = re.compile(
    r"\s*+(?:\d{4}-\d\d-\d\d[ T][\d:.,]+:? (?P<stamped>[IWEF]) |(?P<glog>[IWEF])\d{4} [\d:.]+ "
    r"|(?P<bare>[IWEF]) [\w./]+\.(?:cc|h|cpp):\d+\]|\[(?P<torch>[IWEF])\d* [^\]]{1,80}\]"
    r"|(?P<named>INFO|WARNING|ERROR|DEBUG|CRITICAL)\b[: ])"
)
"""A log line, such as `W0102 10:00:00.1 a.cc:3] text` or `WARNING: text`. The group that matches is the level."""
PYTHON_WARNING = re.compile(r"\s*+`?(?:\S.{0,300}?:\d+: )?(?P<category>(?:[A-Z]\w{0,60})Warning): (?P<message>.+)")
"""A line such as `a.py:3: UserWarning: text`."""
PYTEST_BANNER = re.compile(r"\s*+(?:={3,}+ (?:test session starts|FAILURES|ERRORS) |_{3,}+ (?:test|Test|ERROR)\S* )")
URL = re.compile(r"https?://[^\s<>\"'`)\]]+")

_QUOTE_OR_COMMENT = re.compile(r"\"[^\"]*+\"|(?<!\w)'[^']*+'|`[^`]*+`|#.*")
_THREE_WORDS = re.compile(r"(?<![\w.=(\[-])[A-Za-z][a-z']*+,? [A-Za-z][a-z']*+,? [A-Za-z][a-z']*+(?![\w(\[=])")
_KEYWORDS = re.compile(r"\b(?:for \w+(?:, ?\w+)* in|is not|not in|if|else|and|or|in|is|as|not|lambda|import)\b")


def is_sentence(line: str) -> bool:
    """Whether the line has three plain words in a row, outside quotes."""
    return bool(_THREE_WORDS.search(_QUOTE_OR_COMMENT.sub("_", line[:400])))


def is_sentence_not_code(line: str) -> bool:
    """Like `is_sentence`, but Python's keywords do not count as words, so `x if a else b` is no sentence."""
    return is_sentence(_KEYWORDS.sub("+", line[:400]))


def log_level(line: str) -> str | None:
    """The first letter of a log line's level, such as W for a warning. None for any other line."""
    found = LOG.match(line)
    return found[found.lastgroup][0] if found and found.lastgroup else None
