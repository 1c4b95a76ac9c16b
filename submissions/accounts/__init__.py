"""Signing up, teams, invitations and password resets."""
