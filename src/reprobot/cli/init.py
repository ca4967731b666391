"""`reprobot init`: write the workflows and the settings file."""

import argparse
from pathlib import Path

from reprobot.bot.setup import set_up


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", type=Path, default=Path(), help="a folder in the repository; by default this one")
    add("--package", metavar="NAME", help="the package to vary; by default the repository's")
    add("--action", metavar="OWNER/REPO@REF", help="where GitHub finds reprobot; by default this copy's origin")
    add("--force", action="store_true", help="replace workflows that differ; the settings file is always kept")


def main(arguments: argparse.Namespace) -> int:
    for line in set_up(arguments.folder, arguments.package, arguments.action, arguments.force):
        print(line)
    return 0
