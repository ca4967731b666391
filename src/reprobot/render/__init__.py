"""Findings to Markdown and terminal text."""
