"""A request, as a method sees it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

PEOPLE = ("human", "user")


@dataclass(frozen=True)
class Step:
    index: int  # Counts from 0.
    agent: str
    content: str
    role: str | None = None  # As logged, such as "Orchestrator (-> WebSurfer)".
    action: str | None = None
    timestamp: str | None = None
    parents: tuple[int, ...] | None = None  # The steps that this one used, where known.
    delta: dict[str, Any] | None = None  # What it changed in the shared state, where known.

    @classmethod
    def from_json(cls, index: int, step: dict[str, Any]) -> Step:
        parents = step.get("parents")
        return cls(
            index=index,
            agent=step["agent"],
            content=step["content"],
            role=step.get("role"),
            action=step.get("action"),
            timestamp=step.get("timestamp"),
            parents=None if parents is None else tuple(parents),
            delta=step.get("delta"),
        )


@dataclass(frozen=True)
class Trace:
    question: str
    steps: tuple[Step, ...]
    answer: str | None = None  # The task's right answer, in the setting that gives it.
    source: str | None = None
    agents: dict[str, str] = field(default_factory=dict)  # Name to system prompt.
    tools: Any = None
    policy: Any = None

    @classmethod
    def from_json(cls, request: dict[str, Any]) -> Trace:
        return cls(
            question=request.get("question") or "",
            steps=tuple(Step.from_json(i, step) for i, step in enumerate(request["steps"])),
            answer=request.get("answer"),
            source=request.get("source"),
            agents=request.get("agents") or {},
            tools=request.get("tools"),
            policy=request.get("policy"),
        )

    @property
    def agent_steps(self) -> tuple[Step, ...]:
        """The steps but those of the person who set the task; all, if nobody else spoke."""
        return tuple(step for step in self.steps if step.agent.lower() not in PEOPLE) or self.steps
