"""A failure attribution method. Replace the body of `attribute` with your own idea."""

from methods.kit import Prediction, Trace, blame, serve

# Load models here, once: the first reply has a start-up allowance of its own.


def attribute(trace: Trace) -> Prediction:
    """Name the earliest step whose correction would have turned the failure into a success."""
    print(f"{len(trace.steps)} steps")  # What you print goes to the log.
    longest = max(trace.agent_steps, key=lambda step: len(step.content))
    return blame(longest, "The longest step has the most room for a mistake.")


if __name__ == "__main__":
    serve(attribute)
