"""A failure detector. Replace the body of `detect` with your own idea."""

from methods.kit import Detection, Trace, serve

# Load models here, once: the first reply has a start-up allowance of its own.


def detect(trace: Trace) -> Detection:
    """Say whether a finished run failed. A higher score means a likelier failure."""
    troubled = sum("error" in step.content or "null" in step.content for step in trace.steps)
    reason = f"{troubled} steps show an error or a missing value."
    return Detection(failed=troubled > 0, score=troubled / len(trace.steps), reason=reason)


if __name__ == "__main__":
    serve(detect=detect)
