"""The one trace format, and its division into what a method may see and the truth."""

import json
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
    """One turn of one agent. Steps are counted from 0."""

    model_config = ConfigDict(frozen=True)

    agent: str  # Who spoke or acted.
    content: str
    role: str | None = None  # As in a chat: user, assistant, tool.
    action: str | None = None  # The kind of turn, such as "answer".
    timestamp: str | None = None
    parents: list[int] | None = None  # The earlier steps that it builds on.
    delta: JsonObject | None = None  # What it changed in the team's state.


class Answer(BaseModel):
    model_config = ConfigDict(frozen=True)

    agent: str
    step: int
    reason: str | None = None


class Label(BaseModel):
    """Who broke the task, and when. Unknown keys, such as a generated `fault`, are kept."""

    model_config = ConfigDict(frozen=True, extra="allow")

    agent: str  # The one to blame.
    step: int  # The decisive step. One past the trace's end is kept, to be flagged.
    reason: str | None = None  # What went wrong, against which explanations are judged.
    layer: Layer | None = None  # The part of the system that was at fault.
    also: list[Answer] | None = None  # Further answers that count as right.

    @property
    def accepted(self) -> list["Label | Answer"]:
        return [self, *(self.also or ())]

    @property
    def fault_category(self) -> str | None:
        """Its `category`, in its benchmark's own taxonomy."""
        category = (self.model_extra or {}).get("category")
        return category if isinstance(category, str) and category else None

    @property
    def faulty_steps(self) -> set[int]:
        """Its `failure_steps`: each wrong step, decisive or not. Empty if none is listed."""
        listed = (self.model_extra or {}).get("failure_steps")
        steps = (
            {step for step in listed if type(step) is int} if isinstance(listed, list) else set()
        )
        return steps and steps | {self.step}


class Truth(BaseModel):
    """What predictions are graded against, and no method is sent. Unknown keys are part of it."""

    model_config = ConfigDict(frozen=True, extra="allow")

    format: Literal[1] = 1
    label: Label | None = None  # None if the run succeeded, or nobody has labelled it.
    failed: bool = True

    @classmethod
    def parse(cls, body: str) -> Self:
        return cls.model_validate(json.loads(body))

    @property
    def outcome(self) -> Any:
        """How a generated run ended, such as "active_recovery"."""
        return (self.model_extra or {}).get("outcome")

    @property
    def scenario(self) -> Any:
        """The recipe that executes a generated run again. `read_recipe` checks it."""
        return (self.model_extra or {}).get("scenario")

    def tell(self) -> str:
        """Say it in a few words."""
        if self.label:
            return f"{self.label.agent}, step {self.label.step}"
        return str(self.outcome or ("failure" if self.failed else "success")).replace("_", " ")


class Trace(Truth):
    """One run of a team of agents: its truth, and these fields, which a method may see."""

    id: str  # Unique in its file. A method is sent an opaque one in its place.
    question: str = ""  # The team's task.
    answer: str | None = None  # The task's right answer, sent only in the with-answer setting.
    source: str | None = None  # The subset or system that it comes from.
    agents: dict[str, str] | None = None  # Name → prompt or description.
    tools: Any = None  # The schemas of the team's tools.
    policy: Any = None  # The rules that the team worked under.
    steps: list[Step] = Field(min_length=1)
    parents_inferred: bool = False  # Whether the steps' parents were guessed on import.

    @property
    def labelled_step(self) -> Step | None:
        """The step that its label names. None with no label, or one that is out of range."""
        if self.label and 0 <= self.label.step < len(self.steps):
            return self.steps[self.label.step]
        return None

    def input(self) -> JsonObject:
        """All that a method may be sent."""
        allowed: JsonObject = dict.fromkeys(INPUT_FIELDS, True)
        allowed["steps"] = {"__all__": set(STEP_FIELDS)}
        if not self.parents_inferred:
            del allowed["parents_inferred"]
        return self.model_dump(mode="json", include=allowed, exclude_none=True)

    def truth(self) -> JsonObject:
        """The `Truth` alone, as it is stored and digested."""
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
