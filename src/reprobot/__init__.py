"""Runs a bug report's snippet across a package's releases."""
