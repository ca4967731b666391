"""Turns one row of a table into an image that shows the bug with no reprobot inside."""
