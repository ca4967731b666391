"""Findings to Markdown, JSON, terminal text and the overview page."""
