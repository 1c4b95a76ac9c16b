"""Blame the first step that its agent had to do again: the first attempt got the team nowhere."""

import re

from methods.kit import Prediction, Trace, blame, serve

SIMILAR = 0.8  # The share of their words that two steps must have in common.
FEWEST_WORDS = 5  # Shorter steps are turn-taking, such as "Next speaker WebSurfer".


def attribute(trace: Trace) -> Prediction:
    words = [set(re.findall(r"\w+", step.content.lower())) for step in trace.steps]
    steps = [step for step in trace.agent_steps if len(words[step.index]) >= FEWEST_WORDS]
    for position, again in enumerate(steps):
        for first in steps[:position]:
            a, b = words[first.index], words[again.index]
            if first.agent == again.agent and len(a & b) >= SIMILAR * len(a | b):
                return blame(first, f"{first.agent} repeats this step in step {again.index}.")
    return blame(trace.agent_steps[-1], "No step is repeated, so this guesses the last step.")


if __name__ == "__main__":
    serve(attribute)
