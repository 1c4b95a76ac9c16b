"""The attribution track: which agent broke the task, and at which step."""

from benchmarks.hashing import JsonObject
from benchmarks.matching import agent_key, step_number
from benchmarks.traces import LAYERS
from benchmarks.tracks.base import (
    Conversation,
    MalformedReply,
    Metric,
    Setting,
    Track,
    malformed,
    read_reason,
    read_share,
)

TOLERANCES = range(1, 6)
MAX_AGENT_LENGTH = 500


class Attribution(Track):
    name = "attribution"
    task = "attribute"
    title = "Attribution"
    question = "Which agent, and which step?"
    ranking = "Entries are ranked by exact step accuracy."
    item_metric = "step"
    facets = ("layer", "fault", "shape", "length")
    needs = 'a "label"'
    settings = tuple(Setting)
    metrics = (
        Metric("step", "Step"),
        Metric("agent", "Agent"),
        Metric("both", "Both"),
        *(Metric(f"step_within_{k}", f"Step ±{k}", headline=False) for k in TOLERANCES),
        Metric("layer", "Layer", headline=False),
    )

    def converse(self, trace_input: JsonObject, setting: Setting) -> Conversation:
        return read_reply((yield self.request(trace_input, setting)))

    def grade(self, truth: JsonObject, prediction: JsonObject | None) -> dict[str, float]:
        label, prediction = truth["label"], prediction or {}
        agent, step = prediction.get("agent"), prediction.get("step")
        accepted = accepted_answers(label)
        by_agent = [a for a in accepted if agent and agent_key(agent) == agent_key(a["agent"])]
        distance = float("inf") if step is None else min(abs(step - a["step"]) for a in accepted)
        layer = {"layer": prediction.get("layer") == label["layer"]} if label.get("layer") else {}
        return {
            **layer,
            **{key: prediction[key] for key in ("confidence",) if prediction.get(key) is not None},
            "step": distance == 0,
            "agent": bool(by_agent),
            "both": any(step == answer["step"] for answer in by_agent),
            **{f"step_within_{k}": distance <= k for k in TOLERANCES},
        }

    def tell(self, prediction: JsonObject) -> str:
        step = prediction.get("step")
        return f"{prediction.get('agent') or 'no agent'}, step {'none' if step is None else step}"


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
        raise malformed("agent", f"a name of at most {MAX_AGENT_LENGTH} characters", agent)
    if step is None and reply["step"] is not None:
        raise malformed("step", "a whole number", reply["step"])
    return {"agent": agent, "step": step, **_optional_fields(reply)}


def _optional_fields(reply: JsonObject) -> JsonObject:
    fields = read_reason(reply) | read_share(reply, "confidence")
    if (layer := reply.get("layer")) is not None:
        if layer not in LAYERS:
            raise malformed("layer", f"one of {', '.join(LAYERS)}", layer)
        fields["layer"] = layer
    return fields
