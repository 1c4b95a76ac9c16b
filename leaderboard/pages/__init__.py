"""The public pages. They show only what was published."""
