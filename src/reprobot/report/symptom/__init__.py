"""Finds what the report says goes wrong."""
