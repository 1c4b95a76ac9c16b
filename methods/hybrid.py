"""All-at-once picks the agent, and step-by-step then looks at that agent's steps."""

from __future__ import annotations

from methods.all_at_once import judge_log
from methods.kit import Prediction, Trace, serve
from methods.kit.chat import Chat
from methods.step_by_step import first_error


def attribute(trace: Trace) -> Prediction | None:
    chat = Chat()
    suspect = judge_log(chat, trace)
    if suspect is None:
        return None
    steps = [step for step in trace.steps if step.agent == suspect.agent]
    # If none of them is found decisive, the first answer stands.
    return first_error(chat, trace, steps) or suspect


if __name__ == "__main__":
    serve(attribute)
