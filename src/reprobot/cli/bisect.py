"""`reprobot bisect`: find the change in a range, down to nightlies and commits."""

import argparse

from reprobot.cli.show import add_arguments, investigate_and_show


def configure(parser: argparse.ArgumentParser) -> None:
    add_arguments(parser)
    parser.add_argument("span", metavar="A..B", nargs="?", help="default: outwards from the reported release")


def main(arguments: argparse.Namespace) -> None:
    investigate_and_show(arguments, "bisect")
