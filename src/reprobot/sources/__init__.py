"""Gets a report's text from files and links."""
