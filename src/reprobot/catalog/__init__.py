"""A package index to ordered Builds."""
