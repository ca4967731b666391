"""What `sweep` and `status` share: their source, and the forms of their overview."""

import argparse
import json
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from reprobot.bot.github.issues import REPOSITORY
from reprobot.cli.arguments import add_settings_argument
from reprobot.errors import UsageError
from reprobot.settings import Settings
from reprobot.sweep.model import Entry

if TYPE_CHECKING:
    from reprobot.bot.github.tracker import Tracker
    from reprobot.bot.stages.model import Plan


def add_overview_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--label", metavar="NAME", help="only the issues with this label")
    add("--html", metavar="FILE", type=_html_path, help="also write a page with every report")
    add("--json", action="store_true", help="print every report's group as one JSON object")
    add_settings_argument(parser)


def repository_in(source: str) -> str | None:
    """The "owner/repo" in that text or in a github.com URL. None for anything else."""
    found = re.fullmatch(rf"(?:(?:https://)?github\.com/)?({REPOSITORY})(?:/issues)?/?", source.strip(), re.ASCII)
    return found[1].removesuffix(".git") if found else None


def open_repository(repository: str, settings: Settings) -> tuple["Tracker", "Plan"]:
    """A tracker that keeps to the settings' budget of requests and writes, and a sweep's plan with no tasks."""
    from reprobot.bot.github.api import api_from_environment
    from reprobot.bot.stages.entry import tracker_for
    from reprobot.bot.stages.model import Plan, Sweep

    plan = Plan(repository, datetime.now(UTC), settings, account=settings.account, sweep=Sweep())
    return tracker_for(api_from_environment(), plan), plan


def show_overview(subject: str, entries: Sequence[Entry], arguments: argparse.Namespace) -> None:
    from reprobot.render.overview import overview_as_json, overview_in_lines
    from reprobot.render.page import render_page

    print(
        json.dumps(overview_as_json(entries)) if arguments.json else "\n".join(overview_in_lines(entries)), flush=True
    )
    if arguments.html:
        try:
            arguments.html.write_text(render_page(subject, entries), encoding="utf-8")
        except OSError as error:
            raise UsageError(f"Cannot write {arguments.html}: {error.strerror}.") from None


def _html_path(text: str) -> Path:
    """The path for --html. An existing file that is not HTML is refused, so that a report is not overwritten."""
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"{text} must be a file in a folder that exists")
    if path.suffix.lower() not in (".html", ".htm") and path.is_file() and path.stat().st_size:
        raise argparse.ArgumentTypeError(f"{text} is there already, and is no page")
    return path
