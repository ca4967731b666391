"""Where a report came from, which decides how commands are spelled for the reader."""

from msgspec import Struct


class Origin(Struct, frozen=True):
    source: str = "REPORT"
    """The report's path, URL or owner/repo#N, as `reprobot run` takes it."""
    script: str | None = None
    """The file to name after `--script`, where a script replaced the report's."""
    is_issue: bool = False
    """Whether the reader is on GitHub, and gives commands in comments."""
    reruns_on_reply: bool = False
    """Whether the reporter's next reply or edit starts another run."""

    def command(self, as_comment: str, as_option: str) -> str:
        """How the reader asks for a run, as a clause: with `as_comment` on GitHub, and `as_option` in a terminal."""
        return f"a maintainer can comment `{as_comment}`" if self.is_issue else f"run this again with `{as_option}`"
