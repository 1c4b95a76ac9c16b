"""Show the model the whole log, and ask once for the agent and the step."""

from __future__ import annotations

from functools import partial

from methods.kit import Prediction, Trace, serve
from methods.kit.chat import Chat
from methods.kit.prompts import write_prompt
from methods.kit.replies import read_blame

QUESTION = """\
Which step, from 0 to {last}, holds the decisive error, and which agent made it?
Reply with one JSON object, which has these keys:
"reason": what went wrong, in one or two sentences
"agent": the agent's name, as in the log
"step": the step's number"""


def judge_log(chat: Chat, trace: Trace) -> Prediction | None:
    question = QUESTION.format(last=len(trace.steps) - 1)
    return chat.ask(partial(write_prompt, trace, question), partial(read_blame, trace=trace))


def attribute(trace: Trace) -> Prediction | None:
    return judge_log(Chat(), trace)


if __name__ == "__main__":
    serve(attribute)
