"""The Jinja2 templates: inside the package in a wheel, at the root of a checkout."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

_PACKAGE = Path(__file__).parent


def templates() -> Environment:
    return Environment(
        loader=FileSystemLoader([_PACKAGE / "templates", _PACKAGE.parents[1] / "templates"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
