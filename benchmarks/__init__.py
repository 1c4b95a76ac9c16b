"""Traces, splits, tracks and metrics."""
