"""What each Python process of a job loads first. These modules are on its path, not in a package."""
