"""Blame the first step after which trouble shows and the team never recovers from it."""

from __future__ import annotations

import re

from methods.kit import Prediction, Step, Trace, blame, serve

TROUBLE = re.compile(
    r"Traceback \(most recent call last\)|\b\w*(?:Error|Exception|ERROR):"
    r"|(?i:\berror\"?:|\bexit ?code:? *[1-9]\d*|\b(?:HTTP|status|error) [45]\d\d\b"
    r"|\btimed out\b|\bfailed\b|\bunable to\b|\b(?:could not|couldn't|can't|cannot) "
    r"(?:get|find|access|accept)\b|\ban error in\b|\bis off\b|= null\b)"
)


def recovered(trace: Trace, trouble: Step) -> bool:
    """Whether the same kind of step later went well, in work that followed from this one."""
    following = {trouble.index}
    for step in trace.steps[trouble.index + 1 :]:
        if step.parents is None or following.intersection(step.parents):
            following.add(step.index)
            alike = (step.action or step.agent) == (trouble.action or trouble.agent)
            if alike and not TROUBLE.search(step.content):
                return True
    return False


def attribute(trace: Trace) -> Prediction:
    steps = trace.agent_steps
    for position, step in enumerate(steps):
        if (sign := TROUBLE.search(step.content)) and not recovered(trace, step):
            earlier = steps[:position]
            read = [other for other in earlier if other.index in (step.parents or ())]
            reason = f"Trouble shows in step {step.index} ({sign[0]!r}), and is never put right."
            layer = "tool_use" if step.action == "tool_result" else None
            return blame((read or earlier or [step])[-1], reason, layer=layer)
    return blame(steps[-1], "No trouble lasts, so this guesses the last step.")


if __name__ == "__main__":
    serve(attribute)
