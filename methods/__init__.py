"""The reference methods and their kit. Standard library only."""
