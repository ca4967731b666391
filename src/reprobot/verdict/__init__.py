"""A Run to an Outcome, and which Build to try next. Pure."""
