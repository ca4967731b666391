"""Tells what each stretch of a report is: code, commands, output or prose."""
