"""Requests to GitHub, and the parts of its JSON that the bot reads."""
