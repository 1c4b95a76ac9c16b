"""Results that did not run here. They are never ranked, and are marked unverified."""
