"""Accounts, uploads, runs, predictions and scores."""
