"""`reprobot status`: the overview of what the bot has stored. It runs nothing and writes nothing to GitHub."""

import argparse

from reprobot.bot.log import say
from reprobot.cli.overview import add_overview_arguments, open_repository, repository_in, show_overview
from reprobot.errors import UsageError
from reprobot.settings import load_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="OWNER/REPO")
    add_overview_arguments(parser)


def main(arguments: argparse.Namespace) -> None:
    from reprobot.bot.backlog import stored_entries

    if not (repository := repository_in(arguments.source)):
        raise UsageError(f"{arguments.source} is not of the form owner/repo.")
    settings = load_settings(arguments.settings)
    entries, left_out = stored_entries(open_repository(repository, settings)[0], settings, arguments.label)
    if left_out:
        say(f"{left_out} issues were not read, for lack of requests; use --label, or raise `rechecks.requests`.")
    show_overview(repository, entries, arguments)
