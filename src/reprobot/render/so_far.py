"""Keeps an investigation's findings so far, and reports their headline and open ranges whenever those change."""

from collections.abc import Callable

from reprobot.investigate.model import Findings
from reprobot.render.headline import headline
from reprobot.render.wording import note_in_words


class SoFar:
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say, self._said = say, ""
        self.findings: Findings | None = None

    def update(self, findings: Findings) -> None:
        self.findings = findings
        left = (note_in_words(note) for note in findings.notes if note.kind == "open-range")
        if (words := " ".join([headline(findings), *left])) != self._said:
            self._said = words
            self._say(words)
