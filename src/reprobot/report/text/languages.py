"""Recognises code that is not Python."""

import re
from collections import Counter
from collections.abc import Iterable

from reprobot.report.piece import Piece

_TAGS = {
    "C++": ("c++", "cpp", "cc", "cxx", "cuda"),
    "C": ("c",),
    "C#": ("c#", "csharp", "cs"),
    "Go": ("go", "golang"),
    "Java": ("java",),
    "JavaScript": ("js", "javascript", "ts", "typescript", "jsx"),
    "Julia": ("julia",),
    "Kotlin": ("kotlin", "kt"),
    "R": ("r",),
    "Rust": ("rust", "rs"),
    "Scala": ("scala",),
    "Swift": ("swift",),
    "compiler IR": ("llvm", "mlir", "hlo"),
}
_SIGNS = {
    "C++": r"#include ?[<\"]|using namespace \w|int main ?\(|(?:const )?(?:auto|std::\w+(?:<.{1,80}>)?)[&*]? \w+ ?[=(;]"
    r"|\w+::\w+.{0,200};$|(?!const |let |var )\w+[&*]? \w+ = (?!new ).{0,200};$",
    "Scala": r"val \w+(?:: ?\S+)? = |at [\w.$]+\(\w+\.scala:\d+\)|import scala\.",
    "Kotlin": r"(?:private |override )*fun \w+\(|at [\w.$]+\(\w+\.kt:\d+\)|import androidx?\.[\w.]+$",
    "Java": r"import (?:org|java|com|android)\.[\w.*]+;|(?:public|private) (?:static |final )*[\w<>\[\]]+ \w+ ?[({=;]"
    r"|at [\w.$<>]+\(\w+\.java:\d+\)|[A-Z]\w+(?:\.\w+)? \w+ = new \w",
    "JavaScript": r"(?:const|let) [\w{}, ]{1,80} = .{0,300}[;{]$|console\.log\(|(?:async )?function \w+\("
    r"|at .{1,300}\.js:\d+:\d+|import .{1,80} from ['\"]",
    "Go": r"package main$|func \w+\(.{0,200}\{$|\w+(?:, \w+)? := .*\)$",
    "Rust": r"fn \w+\(.{0,200}\{$|let mut \w|use \w+::",
    "R": r"library\(\w+\)$|[\w.]+ <- \w",
    "compiler IR": r"HloModule |func\.func @",
}
"""For each language, the starts of lines that are typical of it and are not Python."""
_PROGRAM_OR_TRACE = re.compile(r"\bmain ?[({]|^[ \t]*+at \S", re.MULTILINE)
"""A main function or a stack trace's frame, as in `int main() {` or `at Foo.bar(Foo.java:3)`."""
_LANGUAGES = list(_SIGNS)
_SIGN = re.compile(r"\s*+(?:" + "|".join(f"({pattern})" for pattern in _SIGNS.values()) + ")")


def language_of_tag(tag: str) -> str | None:
    return next((language for language, tags in _TAGS.items() if tag in tags), None)


def language_of(lines: Iterable[str]) -> str | None:
    """The language that at least two of the lines are plainly written in."""
    signs = Counter(sign.lastindex for line in lines if (sign := _SIGN.match(line)))
    for group, count in signs.most_common(1):
        if group and count > 1:
            return _LANGUAGES[group - 1]
    return None


def foreign_language(pieces: Iterable[Piece]) -> str | None:
    """The language of the reporter's own program, if that is not Python. Quoted library source is ignored."""
    for piece in pieces:
        if piece.kind not in ("foreign", "prose", "output"):
            continue
        is_program = piece.role == "reproduce" or _PROGRAM_OR_TRACE.search(piece.text)
        if is_program and (language := language_of_tag(piece.tag) or language_of(piece.lines)):
            return language
    return None
