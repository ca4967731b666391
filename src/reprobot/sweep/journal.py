"""What a sweep has done so far, kept in the cache. Each record is written whole, so a kill loses none."""

import shutil
from pathlib import Path

from reprobot import __version__
from reprobot.cache import records
from reprobot.investigate.model import Findings, Request
from reprobot.investigate.recheck import is_worth_another_try
from reprobot.settings import Settings


class Journal:
    def __init__(self, cache: Path, source: str, settings: Settings) -> None:
        self.folder = cache / "sweeps" / records.digest(source, settings, __version__)

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def findings(self, request: Request) -> Findings | None:
        """The findings that an earlier sweep saved for this request."""
        return records.read(self.folder / records.digest(request), Findings)

    def runs(self, request: Request) -> Path:
        """The folder for the runs of a report that is under way."""
        return self.folder / f"runs-{records.digest(request)}"

    def finish(self, request: Request, findings: Findings) -> None:
        """Save the findings, and delete the saved runs that led to them.

        If a row is worth another try, as after a network error, the runs are kept instead and the next sweep goes on.
        """
        if not any(map(is_worth_another_try, findings.results)):
            records.write(self.folder / records.digest(request), findings)
            shutil.rmtree(self.runs(request), ignore_errors=True)
