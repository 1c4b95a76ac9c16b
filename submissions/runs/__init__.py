"""Claiming, executing, scoring and reporting runs."""
