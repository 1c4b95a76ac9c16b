"""Running an instance: its health, its queues, its diagnosis and its backups."""
