"""A Build to a locked, installed, cached Environment."""
