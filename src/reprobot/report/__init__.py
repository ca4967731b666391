"""Text to Report. Pure: no network, no files, no clock."""
