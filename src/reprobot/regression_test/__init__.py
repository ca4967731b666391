"""Writes a bug's script as a pytest file. Runs nothing: `investigate.export` does."""
