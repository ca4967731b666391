"""What the bot remembers of an issue, and the comment that holds it."""
