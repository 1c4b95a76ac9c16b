"""The causal suite: generated runs of agent teams, labelled by replay."""
