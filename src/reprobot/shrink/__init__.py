"""Proposes smaller versions of a script. Runs nothing: `investigate.reduce` does."""
