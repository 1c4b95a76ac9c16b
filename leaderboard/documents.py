"""The format of a publication, which is also the board's JSON."""

from typing import Literal

from pydantic import BaseModel, Field

from audits.health import Health
from benchmarks.breakdowns import Breakdowns
from benchmarks.results import Result
from judges.scores import JudgedScore, Standing
from sandbox.manifests import Manifest
from submissions.descriptions import MethodDescription, ModelUse, Resources, SplitDescription
from submissions.runs.reruns import Reproduction

# hidden: ranks. dev: its twin. subset: both together, and benchmark: every subset's items, each
# on upstream's untouched labels.
Scope = Literal["hidden", "dev", "subset", "benchmark"]


class Row(BaseModel):
    results: dict[Scope, Result]


class Baseline(Row):
    name: str
    description: str


class Entry(Row):
    submission: int
    rank: int | None = Field(None, description="Shared by equal scores; null with no score.")
    note: str = ""
    method: MethodDescription
    team: str
    submitted_on: str
    image: str | None
    sandboxed: bool
    resources: Resources
    seed: int
    errors_up_to: dict[str, int] = Field(description="Failed items by kind, rounded up.")
    models: list[str]
    usage_up_to: ModelUse | None = Field(description="On the hidden items, rounded up.")
    manifest: Manifest = Field(description="Of the hidden run. Its digests are keyed.")
    reproduction: Reproduction
    repeats: list[Result] = Field(description="Live repeats of the hidden run, by maintainers.")
    is_shared: bool = Field(description="Whether its image and dev bundle can be downloaded.")
    dev_run: int | None
    breakdowns: Breakdowns
    judged: JudgedScore | None = Field(None, description="Only once the judge has passed.")


class VersionNote(BaseModel):
    number: int
    date: str
    notes: str
    was_published: bool


class AuditSummary(BaseModel):
    left_out: dict[Scope, int] = Field(description="Items with an open blocking flag.")
    detectable_difference: float
    health_scope: Scope | None
    health: Health | None
    versions: list[VersionNote]


class BoardDocument(BaseModel):
    format: Literal[1] = 1
    track: str
    split: SplitDescription
    setting: str
    metrics: dict[str, str] = Field(description="Key → title. The first one ranks.")
    scopes: dict[Scope, int] = Field(description="The sets of items scored, and their sizes.")
    breakdown_scope: Scope | None = Field(description="The items that breakdowns are of.")
    audit: AuditSummary | None = Field(description="Null on the unaudited upstream board.")
    judging: Standing | None = Field(description="Null on an upstream or superseded board.")
    baselines: list[Baseline]
    entries: list[Entry]
