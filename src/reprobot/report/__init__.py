"""Turns a bug report's text into a Report; `read.py` is the entry point. Uses no network, files or clock."""
