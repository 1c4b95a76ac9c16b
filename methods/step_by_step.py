"""Show the model the log one more step at a time, and stop at the first decisive error."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from methods.kit import Prediction, Step, Trace, blame, serve
from methods.kit.chat import Chat
from methods.kit.prompts import write_prompt
from methods.kit.replies import read_yes_no

QUESTION = """\
The log is shown as far as step {index}. Is step {index} the decisive error?
A slip that the team can still recover from is not decisive.
Reply with one JSON object, which has these keys:
"reason": why or why not, in one or two sentences
"decisive": "yes" or "no"
"""


def first_error(chat: Chat, trace: Trace, steps: Iterable[Step]) -> Prediction | None:
    """A step about which no reply can be read is passed over."""
    for step in steps:
        question = QUESTION.format(index=step.index)
        decisive = chat.ask(partial(write_prompt, trace, question, focus=[step]), read_yes_no)
        if decisive and decisive.value:
            return blame(step, decisive.reason)
    return None


def attribute(trace: Trace) -> Prediction | None:
    return first_error(Chat(), trace, trace.agent_steps)


if __name__ == "__main__":
    serve(attribute)
