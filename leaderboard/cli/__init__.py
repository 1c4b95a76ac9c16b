"""The `blameboard` command."""
