import pytest

from methods.kit import Alarm, Detection, Repair
from methods.kit.tasks import Responder

STEP = {"agent": "A", "content": "one"}
REPAIR = {
    "task": "repair",
    "steps": [STEP],
    "agents": {"A": "Work."},
    "vocabulary": {"instructions": ["Look."], "checks": [], "tool_options": {}},
    "trials_left": 1,
}


def test_a_detection_sends_only_what_it_has():
    responder = Responder(detect=lambda trace: Detection(False, 0.0))
    reply = responder.reply({"task": "detect", "steps": [STEP]}, None)
    assert reply == {"failed": False, "score": 0.0}


def test_a_warner_sees_the_steps_so_far_and_nothing_of_the_item_before():
    seen = []

    def warn(trace):
        seen.append((trace.question, [step.index for step in trace.steps]))
        return Alarm("Late.") if len(trace.steps) == 2 else None

    responder = Responder(warn=warn)
    requests = {"index": 0, "question": "a"}, {"index": 1}, {"index": 0, "question": "b"}
    replies = [responder.reply({"task": "warn", "step": STEP, **each}, None) for each in requests]
    assert seen == [("a", [0]), ("a", [0, 1]), ("b", [0])]
    assert replies == [{"alarm": False}, {"alarm": True, "reason": "Late."}, {"alarm": False}]


def test_a_trial_is_a_blocking_call_until_none_is_left():
    patch, sent = {"prompts": {"A": ["Look."]}}, []

    def exchange(reply):
        sent.append(reply)
        return {"succeeded": True, "steps": [STEP] * 2, "trials_left": 0}

    def repair(trace, workshop):
        replay = workshop.replay({"prompts": {"A": workshop.instructions}})
        assert (replay.succeeded, len(replay.trace.steps)) == (True, 2)
        assert replay.trace.agents == trace.agents
        with pytest.raises(RuntimeError, match="no trial is left"):
            workshop.replay({})
        return Repair(patch, "Tried.")

    assert Responder(repair=repair).reply(REPAIR, exchange) == {"patch": patch, "reason": "Tried."}
    assert sent == [{"trial": patch}]


@pytest.mark.parametrize("task", ["detect", "warn", "repair"])
def test_a_result_of_the_wrong_type_is_named(task):
    responder = Responder(**{task: lambda *arguments: "yes"})
    with pytest.raises(TypeError, match=f"{task} returns .*, not 'yes'"):
        responder.reply({**REPAIR, "task": task, "index": 0, "step": STEP}, None)


def test_a_method_serves_some_task():
    with pytest.raises(TypeError, match="one task or more"):
        Responder()
