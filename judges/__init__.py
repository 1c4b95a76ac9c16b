"""LLM judges, human labels, and the calibration of one against the other."""
