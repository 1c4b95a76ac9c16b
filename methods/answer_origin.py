"""Blame the step where the team's final answer first appears: the run failed, so it is wrong."""

from __future__ import annotations

import re

from methods.kit import Prediction, Trace, blame, serve

STATED_ANSWER = re.compile(r"\banswer\b[* ]*(?:is\b:?|[:=])[*\s]*([^\n]{1,200})", re.IGNORECASE)
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def final_answer(trace: Trace) -> str | None:
    """The last answer stated in so many words, or else the last number that anyone gave."""
    for pattern in (STATED_ANSWER, NUMBER):
        for step in reversed(trace.agent_steps):
            found: list[str] = pattern.findall(step.content)
            if found and (answer := found[-1].strip("*`\"'. \r")):
                return answer
    return None


def attribute(trace: Trace) -> Prediction:
    if answer := final_answer(trace):
        # As a whole word or number: 4 is not in 42, nor in 4.5.
        mention = re.compile(rf"(?<!\w)(?<!\d[.,]){re.escape(answer)}(?!\w|[.,]\d)", re.IGNORECASE)
        for step in trace.agent_steps:
            if mention.search(step.content):
                return blame(step, f"The final answer, {answer!r}, first appears here.")
    return blame(trace.agent_steps[-1], "No final answer was found, so this guesses the last step.")


if __name__ == "__main__":
    serve(attribute)
