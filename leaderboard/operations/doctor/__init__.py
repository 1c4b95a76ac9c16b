"""What `blameboard doctor` checks. Only `services` and `instance` need Django."""
