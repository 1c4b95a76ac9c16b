"""The attribution track: which agent broke the task, and at which step."""

from dataclasses import dataclass

from benchmarks.catalogue import category_key
from benchmarks.hashing import JsonObject
from benchmarks.matching import agent_key, step_number
from benchmarks.traces import LAYERS, Layer, Truth
from benchmarks.tracks.base import (
    BasePrediction,
    BaseTrack,
    Conversation,
    Grade,
    MalformedReply,
    Metric,
    Setting,
    malformed,
    read_reason,
    read_share,
)

TOLERANCES = {steps: f"step_within_{steps}" for steps in range(1, 6)}  # With their metrics.
MAX_AGENT_LENGTH = 500
MAX_CATEGORY_LENGTH = 200


@dataclass(frozen=True)
class Blame(BasePrediction):
    agent: str | None  # None is "no answer": allowed, and wrong.
    step: int | None  # Counted from 0.
    reason: str | None = None
    confidence: float | None = None  # From 0 to 1, that the step is right.
    layer: Layer | None = None
    category: str | None = None  # In the benchmark's own taxonomy.

    def tell(self) -> str:
        return f"{self.agent or 'no agent'}, step {'none' if self.step is None else self.step}"


NO_BLAME = Blame(None, None)


class Attribution(BaseTrack[Blame]):
    prediction_type = Blame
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
        *(Metric(key, f"Step ±{k}", headline=False) for k, key in TOLERANCES.items()),
        Metric("layer", "Layer", headline=False),
        Metric("category", "Category", headline=False),
        Metric("faulty_step", "Any faulty step", headline=False),
    )

    def converse(self, trace_input: JsonObject, setting: Setting) -> Conversation:
        return read_reply((yield self.request(trace_input, setting))).to_json()

    def grade(self, truth: Truth, prediction: Blame | None) -> Grade:
        label, said = truth.label, prediction or NO_BLAME
        assert label is not None
        agent = agent_key(said.agent) if said.agent else None
        steps_of_agent = [each.step for each in label.accepted if agent_key(each.agent) == agent]
        distance = float("inf")
        if said.step is not None:
            distance = min(abs(said.step - each.step) for each in label.accepted)

        grade: Grade = {}
        if label.layer:
            grade["layer"] = said.layer == label.layer
        if category := label.fault_category:
            grade["category"] = category_key(said.category or "") == category_key(category)
        if label.faulty_steps:
            grade["faulty_step"] = said.step in label.faulty_steps
        if said.confidence is not None:
            grade["confidence"] = said.confidence
        grade["step"] = distance == 0
        grade["agent"] = bool(steps_of_agent)
        grade["both"] = said.step in steps_of_agent
        for tolerance, key in TOLERANCES.items():
            grade[key] = distance <= tolerance
        return grade


def read_reply(reply: JsonObject) -> Blame:
    """Check a method's reply, and take the prediction from it."""
    for key in ("agent", "step"):
        if key not in reply:
            raise MalformedReply(f'the reply has no "{key}" (send null for no answer)')
    agent, step = reply["agent"], step_number(reply["step"])
    if not (agent is None or (isinstance(agent, str) and len(agent) <= MAX_AGENT_LENGTH)):
        raise malformed("agent", f"a name of at most {MAX_AGENT_LENGTH} characters", agent)
    if step is None and reply["step"] is not None:
        raise malformed("step", "a whole number", reply["step"])
    reason, confidence = read_reason(reply), read_share(reply, "confidence")
    if (layer := reply.get("layer")) is not None and layer not in LAYERS:
        raise malformed("layer", f"one of {', '.join(LAYERS)}", layer)
    return Blame(agent, step, reason, confidence, layer, read_category(reply.get("category")))


def read_category(value: object) -> str | None:
    """Any other value is no answer, as a method may use the key for something of its own."""
    is_name = isinstance(value, str) and 0 < len(value) <= MAX_CATEGORY_LENGTH
    return str(value) if is_name and str(value).isprintable() else None
