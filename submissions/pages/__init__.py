"""The pages of teams and maintainers."""
