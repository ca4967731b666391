"""Runs a bug report's snippet across a package's releases."""

__version__ = "0.2.0"
"""Kept here, since the Action and reprobot's own image run from source and have no installed metadata."""
