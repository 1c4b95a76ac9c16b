"""Checks of items, splits and runs, their flags, and the review of those."""
