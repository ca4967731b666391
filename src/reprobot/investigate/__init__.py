"""Drives the catalog, environments, sandbox and verdicts to Findings. Knows nothing of GitHub."""
