"""Blame the step before the first error message: a tool reports what its caller got wrong."""

import re

from methods.kit import Prediction, Trace, blame, serve

# Messages as programs print them. The bare word would also match "check for errors".
ERROR_MESSAGE = re.compile(
    r"Traceback \(most recent call last\)"
    r"|\b\w*(?:Error|Exception|ERROR):"
    r"|(?i:\berror:|\bexit ?code:? *[1-9]\d*|\b(?:HTTP|status|error) [45]\d\d\b)"
)


def attribute(trace: Trace) -> Prediction:
    steps = trace.agent_steps
    for position, step in enumerate(steps[1:]):
        if message := ERROR_MESSAGE.search(step.content):
            reason = f"The first error message, {message[0]!r}, follows in step {step.index}."
            return blame(steps[position], reason)
    return blame(steps[-1], "No step reports an error, so this guesses the last step.")


if __name__ == "__main__":
    serve(attribute)
