"""The one trace format, and its division into what a method may see and the truth."""

from collections.abc import Iterable
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field

from benchmarks.hashing import JsonObject, digest

TRACE_FORMAT = 1

Layer = Literal["input_handling", "prompting", "tool_use", "planning"]
LAYERS: tuple[Layer, ...] = get_args(Layer)

# Allow-lists: a field that is not named here never reaches a method.
INPUT_FIELDS = (
    "question",
    "answer",
    "source",
    "agents",
    "tools",
    "policy",
    "steps",
    "parents_inferred",
)
STEP_FIELDS = ("agent", "content", "role", "action", "timestamp", "parents", "delta")


class Step(BaseModel):
    model_config = ConfigDict(frozen=True)

    agent: str
    content: str
    role: str | None = None
    action: str | None = None
    timestamp: str | None = None
    parents: list[int] | None = None
    delta: JsonObject | None = None


class Answer(BaseModel):
    model_config = ConfigDict(frozen=True)

    agent: str
    step: int


class Label(BaseModel):
    """Who broke the task, and when. A step past the trace's end is kept, to be flagged."""

    model_config = ConfigDict(frozen=True, extra="allow")

    agent: str
    step: int
    reason: str | None = None
    layer: Layer | None = None
    also: list[Answer] | None = None  # Further answers that count as right.


class Trace(BaseModel):
    """One run of a team of agents. Unknown keys are kept beside the label, as part of the truth."""

    model_config = ConfigDict(frozen=True, extra="allow")

    format: Literal[1] = 1
    id: str
    question: str = ""
    answer: str | None = None
    source: str | None = None
    agents: dict[str, str] | None = None
    tools: Any = None
    policy: Any = None
    steps: list[Step] = Field(min_length=1)
    parents_inferred: bool = False
    label: Label | None = None
    failed: bool = True

    def input(self) -> JsonObject:
        """All that a method may be sent."""
        allowed: JsonObject = dict.fromkeys(INPUT_FIELDS, True)
        allowed["steps"] = {"__all__": set(STEP_FIELDS)}
        if not self.parents_inferred:
            del allowed["parents_inferred"]
        return self.model_dump(mode="json", include=allowed, exclude_none=True)

    def truth(self) -> JsonObject:
        """The label and whatever else must not be sent, without the id."""
        return self.model_dump(mode="json", exclude={"id", *INPUT_FIELDS}, exclude_none=True)

    def to_json(self) -> JsonObject:
        """The trace as one line of a JSON Lines file holds it."""
        head = {"format": TRACE_FORMAT, "id": self.id, "answer": None, "label": None}
        return head | self.input() | self.truth()

    @classmethod
    def join(cls, id: str, input: JsonObject, truth: JsonObject) -> Self:
        return cls.model_validate({"id": id, **input, **truth})

    def question_group(self) -> str:
        """Shared by traces of one question, which are split and resampled together.

        By `question_id` where there is one: Who&When words three shared questions in two ways.
        """
        if (question_id := (self.model_extra or {}).get("question_id")) not in (None, ""):
            return digest(["id", question_id])
        return digest(" ".join(self.question.casefold().split()) or self.input())


def traces_digest(traces: Iterable[Trace]) -> str:
    """A split version's digest, whatever the order."""
    return digest(sorted((t.id, digest(t.input()), digest(t.truth())) for t in traces))
