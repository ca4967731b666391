"""The arguments that commands of several kinds share."""

import argparse
from pathlib import Path


def add_settings_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--settings", metavar="FILE", type=Path, help="default: .github/reprobot.yml, if it is there")


def add_sandbox_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sandbox", choices=["docker", "bubblewrap"], help="default: Docker where it works")
