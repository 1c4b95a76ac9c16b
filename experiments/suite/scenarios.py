"""A scenario is all that is needed to replay a trace from its recording. No method is sent it."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from benchmarks.causal.scenarios import FamilyName, ShapeName
from benchmarks.hashing import keyed_digest
from experiments.suite.families import make_job
from experiments.suite.families.jobs import Job, JobWorld
from experiments.suite.faults import AnyFault
from experiments.teams import FunctionTeam
from experiments.worlds import Task
from methods.teams import group_chat, orchestrator, pipeline

# Raise this when a change to a team, a family or a fault voids existing recordings.
SUITE_VERSION = 2
SOURCE = "played"
MAX_PARTS = 8
MAX_SAMPLES = 100
TEAMS = {
    "pipeline": pipeline.solve,
    "orchestrator": orchestrator.solve,
    "group_chat": group_chat.solve,
}

Kind = Literal["natural", "injected", "clean", "recovered"]


@dataclass(frozen=True)
class Stage:
    """A scenario's job, as the lab takes it, and the team that works on it."""

    job: Job
    task: Task
    team: FunctionTeam


class Scenario(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    played: int = SUITE_VERSION
    model: str  # Its name at the provider.
    seed: str = Field(pattern="^[0-9a-f]{64}$")
    family: FamilyName
    shape: ShapeName  # The team.
    parts: int = Field(ge=1, le=MAX_PARTS)
    picks: tuple[int, ...] = Field(default=(), max_length=MAX_PARTS)  # Of a benchmark's tasks.
    samples: int | None = Field(default=None, ge=1, le=MAX_SAMPLES)  # Forks on a side of the test.
    kind: Kind = "clean"
    # Each is put into the run that survived the one before. In a failure, the last is to blame.
    faults: tuple[AnyFault, ...] = Field(default=(), max_length=4)

    @property
    def name(self) -> str:
        """Names the trace and its recording."""
        return keyed_digest(self.seed, "id")[:16]

    def set_stage(self, tasks: Path | None) -> Stage:
        job = make_job(self.family, self.seed, self.parts, self.picks, tasks)
        task = Task(self.name, job.question, str(job.answer), partial(JobWorld, job))
        return Stage(job, task, FunctionTeam(partial(TEAMS[self.shape], briefing=job.briefing)))
