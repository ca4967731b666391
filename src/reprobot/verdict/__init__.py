"""Judges runs, and chooses which build to try next. Does no I/O."""
