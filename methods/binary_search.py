"""Ask the model which half holds the decisive error, until one step is left."""

from __future__ import annotations

from functools import partial

from methods.kit import Prediction, Trace, blame, serve
from methods.kit.chat import Chat
from methods.kit.prompts import write_prompt
from methods.kit.replies import read_half

QUESTION = """\
The decisive error is in one of two halves. Which?
The first half is steps {0.index} to {1.index}. The second half is steps {2.index} to {3.index}.
Reply with one JSON object, which has these keys:
"reason": what went wrong there, in one or two sentences
"half": "first" or "second"
"""


def attribute(trace: Trace) -> Prediction | None:
    chat, steps, reason = Chat(), trace.agent_steps, "No other step could be at fault."
    while len(steps) > 1:
        middle = (len(steps) + 1) // 2
        first, second = steps[:middle], steps[middle:]
        question = QUESTION.format(first[0], first[-1], second[0], second[-1])
        in_first = chat.ask(partial(write_prompt, trace, question, focus=steps), read_half)
        if in_first is None:
            return None
        steps, reason = first if in_first.value else second, in_first.reason
    return blame(steps[0], reason)


if __name__ == "__main__":
    serve(attribute)
