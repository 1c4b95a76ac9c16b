"""All that a team is told of a submission. Its page, the API and the CLI show this alone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from django.conf import settings
from django.db.models import Count
from pydantic import BaseModel

from benchmarks.scoring.marks import Result
from benchmarks.tracks import TRACKS
from submissions.descriptions import (
    MethodDescription,
    ModelUse,
    Resources,
    describe_resources,
    model_use,
)
from submissions.models import Batch, Run, Score, Submission
from submissions.runs import places, queue
from submissions.runs.budgets import NANO
from submissions.runs.reruns import Reproduction, read_reproduction
from submissions.runs.secrecy.disclosure import rounded_errors, rounded_seconds

State = Literal["queued", "checking", "running", "paused", "finished", "failed", "cancelled"]
ENDED = ("finished", "failed", "cancelled")
# A submission is in the first of these that one of its batches is in.
PRECEDENCE: list[State] = ["running", "checking", "queued", "paused", "finished"]
REPLACED = "replaced"  # The state of a run whose place another run fills.


class RunStatus(BaseModel):
    id: int
    kind: str
    split: str
    split_title: str
    track: str
    task: str
    titles: dict[str, str]  # Of its track's first two metrics, by key.
    setting: str
    state: str
    items: int
    done: int | None = None
    log_length: int = 0  # Of a dev run's log so far, in characters.
    errors: dict[str, int] = {}
    seconds: float | None = None
    usage: ModelUse | None = None
    estimated_dollars: float | None = None
    reproduction: Reproduction = Reproduction()
    rounded: bool = False
    is_sponsored: bool = False  # Started by a maintainer, from no quota or budget of the team's.
    ending: str = ""
    result: Result | None = None
    note: str = ""


class SubmissionStatus(BaseModel):
    id: int
    url: str
    method: MethodDescription
    team: str
    image: str | None
    sandboxed: bool
    resources: Resources
    models: dict[str, str]
    is_public: bool
    is_shared: bool
    follows_splits: bool
    estimated_dollars: float | None
    created_at: datetime
    state: State
    ended: bool
    message: str
    queue_place: int | None
    runs: list[RunStatus]

    @property
    def runs_by_stage(self) -> list[RunStatus]:
        return sorted(self.runs, key=lambda run: Run.Kind.values.index(run.kind))

    @property
    def can_be_published(self) -> bool:
        states = {run.state for run in self.runs if run.kind == Run.Kind.HIDDEN}
        return bool(states - {Run.State.CANCELLED}) and Run.Withheld.EXCLUDED not in states


def find_state(submission: Submission) -> State:
    """Find a submission's state. A batch that fails or is cancelled undoes no finished one."""
    states = [_find_batch_state(submission, batch) for batch in submission.batches.all()]
    return min(
        states[::-1], key=lambda s: PRECEDENCE.index(s) if s in PRECEDENCE else len(PRECEDENCE)
    )


def _find_batch_state(submission: Submission, batch: Batch) -> State:
    states = {run.state for run in submission.runs.all() if run.batch_id == batch.pk}
    if batch.failure:
        return "failed"
    if batch.is_cancelled:
        return "cancelled"
    if batch.sealed_at:
        return "running"
    if states == {Run.State.FINISHED}:
        return "finished"
    if Run.State.RUNNING not in states:
        is_paused = Run.State.PAUSED in states and Run.State.QUEUED not in states
        return "paused" if is_paused else "queued"
    return "checking" if Run.State.BLOCKED in states else "running"


def describe_submission(submission: Submission) -> SubmissionStatus:
    """`submission` comes from `all_submissions` or `visible_submissions`."""
    state = find_state(submission)
    counted = submission.runs.filter(version__split__is_hidden=False).order_by()
    done = dict(counted.values_list("pk").annotate(Count("predictions")))
    runs = _describe_runs(submission, done)
    lengths = dict(counted.filter(log__isnull=False).values_list("pk", "log__length"))
    for run in runs:
        run.log_length = lengths.get(run.id, 0)
    estimates = [run.estimated_dollars for run in runs if run.estimated_dollars is not None]
    return SubmissionStatus(
        id=submission.pk,
        url=settings.SITE_URL + submission.get_absolute_url(),
        method=MethodDescription.model_validate(submission),
        team=submission.method.team.name,
        image=submission.image.digest if submission.image else None,
        sandboxed=submission.image is not None,
        resources=describe_resources(submission.resource_class.name, submission.pinned_limits),
        models=submission.model_map,
        is_public=submission.is_public,
        is_shared=submission.is_shared,
        follows_splits=submission.follows_splits,
        estimated_dollars=round(sum(estimates), 9) if estimates else None,
        created_at=submission.created_at,
        state=state,
        ended=state in ENDED and not any(run.state == "scoring" for run in runs),
        message=_explain(submission, state),
        queue_place=queue.find_place(submission) if state == "queued" else None,
        runs=runs,
    )


def _explain(submission: Submission, state: State) -> str:
    if state == "queued":
        return queue.why_waiting(submission)
    if state == "paused":
        return queue.why_paused(submission)
    batches = list(submission.batches.all())
    if due := [batch.seal_due_at for batch in batches if batch.seal_due_at]:
        return queue.why_sealed(submission, max(due))
    if state == "finished" and (batches[-1].failure or batches[-1].is_cancelled):
        return f"{batches[-1].failure or 'Its latest runs were cancelled.'} Earlier results stand."
    return batches[-1].failure


def _describe_runs(submission: Submission, done: dict[int, int]) -> list[RunStatus]:
    batches = submission.batches.all()
    ended = {batch.pk for batch in batches if _find_batch_state(submission, batch) in ENDED}
    sponsored = {batch.pk for batch in batches if batch.kind == Batch.Kind.SPONSORED}
    replaced = _find_replaced([run for run in submission.runs.all() if run.batch_id in ended])
    statuses = []
    for run in submission.runs.all():
        status = _describe_run(run, done, has_batch_ended=run.batch_id in ended)
        status.is_sponsored = run.batch_id in sponsored
        if run.pk in replaced:
            status.state, status.result, status.note = REPLACED, None, ""
        statuses.append(status)
    return statuses


def _find_replaced(runs: Sequence[Run]) -> set[int]:
    """Find the finished runs that do not count, as another one in the same place does."""
    by_place: dict[places.Place, list[places.Standing]] = defaultdict(list)
    for run in runs:
        if run.state == Run.State.FINISHED and run.kind != Run.Kind.CHECK:
            score = _find_current_score(run)
            has_marks = score is not None and score.marks is not None
            by_place[places.locate(run)].append(places.Standing(run.pk, has_marks))
    replaced = set()
    for standings in by_place.values():
        replaced |= {each.run for each in standings} - {places.choose_counted_run(standings)}
    return replaced


def _find_current_score(run: Run) -> Score | None:
    return next((s for s in run.scores.all() if s.version_id == run.version.split.current_id), None)


def _describe_run(run: Run, done: dict[int, int], *, has_batch_ended: bool) -> RunStatus:
    split = run.version.split
    status = RunStatus(
        id=run.pk,
        kind=run.kind,
        split=split.slug,
        split_title=split.title,
        track=split.track,
        task=TRACKS[split.track].task,
        titles={metric.key: metric.title for metric in run.version.track.metrics[:2]},
        setting=run.setting,
        state=run.state,
        items=run.version.item_count if split.is_hidden else run.item_count,
        estimated_dollars=None if run.estimate is None else run.estimate / NANO,
        rounded=split.is_hidden,
    )
    if not split.is_hidden:
        status.done = done[run.pk]
    elif not has_batch_ended and run.state != Run.State.BLOCKED:
        status.state = "in-progress"  # When each one ends is in the method's hands.
    if status.state == Run.State.FINISHED:
        status.ending = run.ending
        status.usage = model_use(run.total_usage, rounded=split.is_hidden)
        status.reproduction = read_reproduction(run)
        status.errors = rounded_errors(run.errors) if split.is_hidden else run.errors
        status.seconds = rounded_seconds(run.seconds) if split.is_hidden else round(run.seconds, 1)
        if run.kind != Run.Kind.CHECK:
            _add_result(status, run)
    return status


def _add_result(status: RunStatus, run: Run) -> None:
    score = _find_current_score(run)
    if score and score.withheld not in ("", Run.Withheld.AUDITING):
        status.state, status.note = score.withheld, score.get_withheld_display()
    elif run.version.track_version != run.version.split.version.track_version:
        status.note = "The track has new rules, so this method needs a new run."
        status.result = _find_last_result(run)
    elif score and score.marks is None:
        status.note = "The split has new items, so this method needs a new run."
    elif score and score.result:
        status.result = Result.model_validate(score.result)
    else:
        status.state = "scoring"


def _find_last_result(run: Run) -> Result | None:
    """Find the result that the team was last shown, by the rules that the run had."""
    marked = [score for score in run.scores.all() if score.marks]
    last = max(marked, key=lambda score: score.version_id, default=None)
    return Result.model_validate(last.result) if last and last.result else None


@dataclass(frozen=True)
class Overview:
    status: SubmissionStatus
    runs: list[RunStatus]  # With a result or a note: the hidden ones, or else the dev ones.
    usage: ModelUse | None
    is_rounded: bool


def make_overview(status: SubmissionStatus) -> Overview:
    told = [run for run in status.runs if run.result or run.note]
    hidden = [run for run in told if run.kind == Run.Kind.HIDDEN]
    uses = [run.usage for run in status.runs if run.usage]
    sums = {name: sum(getattr(use, name) for use in uses) for name in ModelUse.model_fields}
    return Overview(
        status=status,
        runs=hidden or told,
        usage=ModelUse(**sums) if uses else None,
        is_rounded=any(run.rounded for run in status.runs if run.usage),
    )
