"""The attribution track: which agent broke the task, and at which step."""

from benchmarks.hashing import JsonObject
from benchmarks.matching import agent_key, step_number
from benchmarks.traces import INPUT_FIELDS, LAYERS
from benchmarks.tracks.base import Conversation, MalformedReply, Metric, Setting

TOLERANCES = range(1, 6)
MAX_AGENT_LENGTH = 500
MAX_REASON_LENGTH = 10_000


class Attribution:
    name = "attribution"
    task = "attribute"
    title = "Attribution"
    question = "Which agent, and which step?"
    ranking = "Entries are ranked by exact step accuracy."
    metrics: tuple[Metric, ...] = (
        Metric("step", "Step"),
        Metric("agent", "Agent"),
        Metric("both", "Both"),
        *(Metric(f"step_within_{k}", f"Step ±{k}", headline=False) for k in TOLERANCES),
        Metric("layer", "Layer", headline=False),
    )

    def converse(self, trace_input: JsonObject, setting: Setting) -> Conversation:
        request = {"task": self.task, "question": "", "answer": None}
        request |= {field: trace_input[field] for field in INPUT_FIELDS if field in trace_input}
        if setting is not Setting.WITH_ANSWER:
            request["answer"] = None
        return read_reply((yield request))

    def grade(self, truth: JsonObject, prediction: JsonObject | None) -> dict[str, bool]:
        label, prediction = truth["label"], prediction or {}
        agent, step = prediction.get("agent"), prediction.get("step")
        accepted = accepted_answers(label)
        by_agent = [a for a in accepted if agent and agent_key(agent) == agent_key(a["agent"])]
        distance = float("inf") if step is None else min(abs(step - a["step"]) for a in accepted)
        layer = {"layer": prediction.get("layer") == label["layer"]} if label.get("layer") else {}
        return layer | {
            "step": distance == 0,
            "agent": bool(by_agent),
            "both": any(step == answer["step"] for answer in by_agent),
            **{f"step_within_{k}": distance <= k for k in TOLERANCES},
        }

    def measure(self, truth: JsonObject, prediction: JsonObject | None) -> dict[str, float]:
        confidence = (prediction or {}).get("confidence")
        return {} if confidence is None else {"confidence": confidence}


def accepted_answers(label: JsonObject) -> list[JsonObject]:
    """The label, and the further answers that a review accepted."""
    return [label, *(label.get("also") or ())]


def read_reply(reply: JsonObject) -> JsonObject:
    """The prediction in a reply. A null agent or step is "no answer": allowed, and wrong."""
    for key in ("agent", "step"):
        if key not in reply:
            raise MalformedReply(f'the reply has no "{key}" (send null for no answer)')
    agent, step = reply["agent"], step_number(reply["step"])
    if not (agent is None or (isinstance(agent, str) and len(agent) <= MAX_AGENT_LENGTH)):
        raise _malformed("agent", f"a name of at most {MAX_AGENT_LENGTH} characters", agent)
    if step is None and reply["step"] is not None:
        raise _malformed("step", "a whole number", reply["step"])
    return {"agent": agent, "step": step, **_optional_fields(reply)}


def _optional_fields(reply: JsonObject) -> JsonObject:
    fields: JsonObject = {}
    if (reason := reply.get("reason")) is not None:
        if not isinstance(reason, str):
            raise _malformed("reason", "text", reason)
        fields["reason"] = reason[:MAX_REASON_LENGTH]
    if (confidence := reply.get("confidence")) is not None:
        if type(confidence) not in (int, float) or not 0 <= confidence <= 1:
            raise _malformed("confidence", "a number from 0 to 1", confidence)
        fields["confidence"] = float(confidence)
    if (layer := reply.get("layer")) is not None:
        if layer not in LAYERS:
            raise _malformed("layer", f"one of {', '.join(LAYERS)}", layer)
        fields["layer"] = layer
    return fields


def _malformed(key: str, expected: str, value: object) -> MalformedReply:
    return MalformedReply(f'"{key}" must be {expected}, not {value!r:.80}')
