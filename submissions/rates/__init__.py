"""Rate limits: who is asking, how often they may, and the refusal."""
