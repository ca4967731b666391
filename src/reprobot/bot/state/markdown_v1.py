"""Reads back what version 1 of the state left out, and kept only in the comment's Markdown."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token
from msgspec.structs import replace

from reprobot.investigate.model import Findings, Note, Row
from reprobot.verdict.model import Outcome

_OUTCOMES: dict[str, Outcome] = {
    "❌": "reproduces", "✅": "passes", "⚠": "other-failure", "⛔": "untestable", "🎲": "flaky", "❔": "unjudged"
}  # fmt: skip


def with_details(findings: Findings, markdown: str) -> Findings:
    """The findings with their outputs, installed packages and cross-checks."""
    sections = _sections(markdown)
    outputs = dict(_captioned(sections.get("What was matched, and the output", []), "from "))
    installed = dict(_captioned(sections.get("Installed packages", []), "With "))

    def filled(row: Row) -> Row:
        is_named = row is findings.row(row.version)
        pins = (line.partition("==") for line in installed.get(row.version, "").splitlines() if is_named)
        packages = {name: version for name, _, version in pins if version}
        return replace(row, output=outputs.get(row.version, "") if is_named else "", packages=packages)

    checks = _cross_checks(sections.get("Cross-checks on other dependencies, Pythons and builds", []))
    return replace(findings, results=tuple(map(filled, findings.results)), cross_checks=tuple(checks))


def _sections(markdown: str) -> dict[str, list[Token]]:
    """The tokens of each `<details>` section, by title.

    If the comment folds in "Earlier findings", only their sections are returned, since those are the stored findings.
    """
    sections: dict[str, list[Token]] = {}
    tokens: list[Token] = []
    for token in MarkdownIt("commonmark").enable("table").parse(markdown):
        if token.type != "html_block":
            tokens.append(token)
            continue
        title = token.content.strip().removeprefix("<details><summary>").removesuffix("</summary>")
        if title.startswith("Earlier findings"):
            sections.clear()
        tokens = sections[title] = []
    return sections


def _captioned(tokens: Sequence[Token], before_version: str) -> Iterator[tuple[str, str]]:
    """Each code block as (version, text). The version follows `before_version` in the block's caption."""
    for caption, block in pairwise(token for token in tokens if token.type in ("inline", "fence")):
        if block.type == "fence":
            yield _text(caption).rpartition(before_version)[2].removesuffix(":"), block.content.rstrip("\n")


def _cross_checks(tokens: Sequence[Token]) -> Iterator[Row]:
    cells = [_text(token) for token in tokens if token.type == "inline"]
    for version, python, setup, result in zip(*[iter(cells)] * 4, strict=False):
        if outcome := _OUTCOMES.get(result[:1]):
            yield Row(version, python or None, "cpu", outcome, note=Note("text", (setup,)))


def _text(token: Token) -> str:
    return "".join(child.content for child in token.children or ())
