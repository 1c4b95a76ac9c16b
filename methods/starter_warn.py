"""An early warner. Replace the body of `warn` with your own idea."""

from __future__ import annotations

from methods.kit import Alarm, Trace, serve

# Load models here, once: the first reply has a start-up allowance of its own.


def warn(trace: Trace) -> Alarm | None:
    """Called after each step, with the run so far. An alarm ends the item."""
    newest = trace.steps[-1]
    if "null" in newest.content:
        return Alarm(f"{newest.agent} lacks a value.")
    return None


if __name__ == "__main__":
    serve(warn=warn)
