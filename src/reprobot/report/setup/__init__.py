"""Finds the reporter's versions and machine."""
