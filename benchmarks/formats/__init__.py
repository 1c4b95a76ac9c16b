"""Readers and writers of trace and prediction files."""
