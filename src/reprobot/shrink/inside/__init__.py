"""Runs in the sandbox, on any Python from 3.6, with the standard library alone."""
