import json

import pytest

from benchmarks.errors import InputError
from benchmarks.formats.loading import parse_any

CALLS = [{"id": n, "function": {"name": f"look_{n}", "arguments": "{}"}} for n in "ab"]
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
CHAT = [
    {"role": "user", "content": [{"type": "text", "text": "Where?"}, IMAGE]},
    {"role": "assistant", "name": "Scout", "content": None, "tool_calls": CALLS},
    {"role": "tool", "tool_call_id": "a", "content": "left"},
    {"role": "tool", "tool_call_id": "b", "content": "right"},
    {"role": "assistant", "name": "Guide", "content": "Left."},
]


def parse(*values):
    return parse_any([("chat.json", "\n".join(map(json.dumps, values)).encode())])


@pytest.mark.parametrize("values", [[CHAT], CHAT, [{"messages": CHAT}], [[CHAT]]])
def test_each_message_is_a_step(values):
    [trace] = parse(*values)
    assert (trace.id, trace.question) == ("chat", "Where?\n[image_url]")
    assert [(s.agent, s.action, s.content, s.parents) for s in trace.steps[1:]] == [
        ("Scout", "look_a, look_b", "look_a({})\nlook_b({})", [0]),
        ("tool", "look_a", "left", [1]),
        ("tool", "look_b", "right", [1]),
        ("Guide", None, "Left.", [2, 3]),
    ]


def test_items_of_the_responses_api_are_messages():
    call = {"type": "function_call", "id": "x", "call_id": "c", "name": "add", "arguments": "[1]"}
    result = {"type": "function_call_output", "call_id": "c", "output": "1"}
    [trace] = parse([CHAT[0], call, result])
    assert [(s.agent, s.action, s.content) for s in trace.steps[1:]] == [
        ("assistant", "add", "add([1])"),
        ("tool", "add", "1"),
    ]


def test_keys_beside_the_messages_are_not_sent():
    record = {"messages": CHAT, "verdict": "Guide erred", "policy": "Guide erred"}
    one, two = parse(record, record | {"label": {"agent": "Guide", "step": 4}})
    assert (one.id, two.id, two.label.step) == ("chat/1", "chat/2", 4)
    assert one.verdict == "Guide erred"
    assert "Guide erred" not in json.dumps(one.input())


@pytest.mark.parametrize("message", [{"content": "Hi"}, 4, {"role": "user", "tool_calls": 4}])
def test_a_faulty_message_is_named(message):
    with pytest.raises(InputError, match=r"chat\.json, line 1, message 5"):
        parse([*CHAT, message])
