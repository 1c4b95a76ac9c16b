from methods import trigger
from methods.kit import Trace


def blamed(*steps):
    keys = "agent", "content", "parents", "action"
    request = {"steps": [dict(zip(keys, step, strict=False)) for step in steps]}
    return trigger.attribute(Trace.from_json(request))


def test_trouble_that_is_put_right_is_passed_over():
    mended = ("A", "run"), ("Shell", "KeyError: 1"), ("A", "again"), ("Shell", "exitcode: 0")
    prediction = blamed(*mended, ("B", "run"), ("Shell", "exitcode: 1"), ("A", "the end"))
    assert (prediction.agent, prediction.step) == ("B", 4)
    assert "step 5" in prediction.reason


def test_success_in_another_branch_is_no_recovery():
    prediction = blamed(
        ("A", "get x", [], "tool_call"),
        ("B", "get y", [], "tool_call"),
        ("Shop", '{"error": "closed"}', [0], "tool_result"),
        ("Shop", '{"y": 2}', [1], "tool_result"),
    )
    assert (prediction.step, prediction.layer) == (0, "tool_use")


def test_a_standby_tool_can_put_things_right():
    prediction = blamed(
        ("Shop", "timed out", [], "tool_result"),
        ("A", "get x", [0], "tool_call"),
        ("Standby", '{"x": 2}', [1], "tool_result"),
    )
    assert "guesses" in prediction.reason
