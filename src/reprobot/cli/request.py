"""The arguments that the commands on one report share, and the Request that they make."""

import argparse
from pathlib import Path

from msgspec.structs import replace

from reprobot.bot.github.issues import fetch_issue, is_issue_reference, issue_url
from reprobot.cli.arguments import add_sandbox_argument, add_settings_argument
from reprobot.investigate.model import Request, Work
from reprobot.options import Options, add_options, read_options
from reprobot.report.model import Report
from reprobot.settings import Settings


def add_request_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="SOURCE", help="a report, a notebook, a .py file, -, an issue's URL, or owner/repo#N"
    )
    add_options(parser)
    parser.add_argument("--script", metavar="FILE", help="run this in place of the report's code")
    add_sandbox_argument(parser)
    add_settings_argument(parser)


def read_request(arguments: argparse.Namespace, settings: Settings, mode: Work = "run") -> Request:
    options = read_options(arguments)
    options = replace(options, package=options.package or settings.package)
    report, options = _read_source(arguments.source, arguments.script, options, settings)
    link = issue_url(arguments.source) or Path(arguments.source).name
    return Request(mode, report, options, getattr(arguments, "span", None), link=link)


def _read_source(source: str, script: str | None, options: Options, settings: Settings) -> tuple[Report, Options]:
    """The report, and the options with an issue's opening day as their default date."""
    from reprobot.report.read import with_script
    from reprobot.sources.files import read_text
    from reprobot.sources.reports import profile_for, read_file, read_posts

    if is_issue_reference(source) and not Path(source).exists():
        posts, opened = fetch_issue(source)
        report, options = read_posts(posts, options, settings), replace(options, date=options.date or opened)
    else:
        report = read_file(source, options, settings)
    report = with_script(report, read_text(script), profile_for(options, settings)) if script else report
    return report.with_variables(options.variables), options
