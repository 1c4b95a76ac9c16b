"""The REST API of accounts, uploads and submissions."""
