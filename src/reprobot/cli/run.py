"""`reprobot run`: confirm a report, then find where the bug came and went."""

import argparse

from reprobot.cli.show import add_arguments, investigate_and_show


def configure(parser: argparse.ArgumentParser) -> None:
    add_arguments(parser)


def main(arguments: argparse.Namespace) -> None:
    investigate_and_show(arguments, "run")
