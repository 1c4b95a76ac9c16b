import re

import pytest

from methods.kit import Step, Trace
from methods.kit.replies import read_blame, read_half, read_yes_no

TRACE = Trace("", tuple(Step(i, name, "") for i, name in enumerate(["A", "Web_Surfer", "A"])))


@pytest.mark.parametrize(
    "reply",
    [
        '{"reason": "Bad.", "agent": "Web_Surfer", "step": 2}',
        'So {x}:\n```json\n{"Agent Name": "websurfer", "Step": "Step 2", "reason": "Bad."}\n```',
        '<think>{"step": 0}</think>{"reason": "Bad.", "agent": "Web_Surfer (x)", "step": 2.0}',
        "**Agent Name:** Web\\_Surfer\n**Step Number**: 2 (second reply)\n**Reason:** Bad.",
        "Agent Name: Web_Surfer\nStep Number: 2\nReason for Mistake: Bad.",
        "- agent: Web_Surfer\n- step: 2\n- reason: Bad.",
    ],
)
def test_blame_is_read_in_any_dress(reply):
    found = read_blame(reply, TRACE)
    assert (found.agent, found.step, found.reason) == ("Web_Surfer", 2, "Bad.")


def test_broken_json_is_read_and_a_stranger_becomes_the_speaker():
    found = read_blame('{"agent": "nobody", "step": 1, "reason": "It was cut o', TRACE)
    assert (found.agent, found.step) == ("Web_Surfer", 1)


@pytest.mark.parametrize("step", ["3", "-1", "null", "true", "[1, 2]", '"1 or 2"', "1.5"])
def test_what_is_not_one_step_of_the_trace_is_unreadable(step):
    assert read_blame(f'{{"agent": "A", "step": {step}}}', TRACE) is None


@pytest.mark.parametrize(
    ("read", "reply", "value"),
    [
        (read_yes_no, '{"reason": "No source.", "decisive": "Yes"}', True),
        (read_yes_no, '```\n{"decisive": false}\n```', False),
        (read_yes_no, "1. No.\n2. Reason: yes, an error: but a small one", False),
        (read_yes_no, "**1. Yes**\n2. Reason: no", True),
        (read_yes_no, "<think>No.</think>\nYes, it guessed.", True),
        (read_yes_no, "It guessed.\n\n**Answer:** yes", True),
        (read_yes_no, "No doubt this is it", None),
        (read_yes_no, '{"decisive": "yes or no"}', None),
        (read_half, '{"reason": "Not the first half.", "half": "second"}', False),
        (read_half, '{"half": 1}', True),
        (read_half, "'upper half'", True),
        (read_half, "I think it is in the **lower half** of the log.", False),
        (read_half, "Second half. The first half is sound.", False),
        (read_half, "First, consider the log. The error is in the second half.", False),
        (read_half, "Either the first half or the second half", None),
    ],
)
def test_choices_are_read_and_not_guessed(read, reply, value):
    choice = read(reply)
    assert (choice and choice.value) is value


@pytest.mark.parametrize("reply", ["", "<think>Yes. First half. Step: 1", '{"a":' * 5000])
def test_replies_with_no_answer_are_unreadable(reply):
    assert [read_blame(reply, TRACE), read_yes_no(reply), read_half(reply)] == [None] * 3


def test_every_published_step_by_step_verdict_is_read(data):
    text = (data / "predictions/step-by-step.qwen2.5-72b.hand-crafted.txt").read_text()
    replies = re.findall(r"LLM Evaluation: (1\. (Yes|No).*\n.*)", text)
    assert len(replies) > 100
    assert [read_yes_no(reply).value for reply, _ in replies] == [w == "Yes" for _, w in replies]
