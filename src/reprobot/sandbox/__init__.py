"""Runs a Job where it can reach and change nothing."""
