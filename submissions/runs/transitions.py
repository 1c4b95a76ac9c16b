"""How runs end, and what that means for the rest of their submission.

Each locks the submission before its runs, so that no two of them deadlock or miss each other.
"""

from collections import Counter

from django.db import transaction
from django.utils import timezone

from sandbox.outcomes import Ending
from submissions.models import Run, Submission
from submissions.runs import leases
from submissions.runs.scoring import score_run
from submissions.waking import wake_pipeline


def cancel_runs(submission_id: int) -> int:
    active = Run.objects.filter(submission=submission_id, state__in=Run.ACTIVE)
    return active.update(state=Run.State.CANCELLED, **leases.UNLEASED)


@transaction.atomic
def finish(run: Run, ending: Ending) -> None:
    Submission.objects.select_for_update().get(pk=run.submission_id)
    errors = Counter(run.predictions.exclude(error="").values_list("error", flat=True))
    leases.update(
        run,
        state=Run.State.FINISHED,
        ending=ending,
        errors=errors,
        finished_at=timezone.now(),
        **leases.UNLEASED,
    )
    if run.kind != Run.Kind.CHECK:
        score_run(run, run.version)
    elif errors.total() == run.item_count:
        _fail(
            run,
            f"The dev check failed: no item of {run.version.split.title} got a usable reply "
            f"({', '.join(errors)}). No quota was used.",
        )
    else:
        runs = run.submission.runs
        if not runs.filter(kind=Run.Kind.CHECK).exclude(state=Run.State.FINISHED).exists():
            runs.filter(state=Run.State.BLOCKED).update(state=Run.State.QUEUED)
    wake_pipeline()


@transaction.atomic
def reject_image(run: Run, reason: str) -> None:
    """The engine will not load the image, so trying again would not help."""
    Submission.objects.select_for_update().get(pk=run.submission_id)
    leases.update(run, fault=reason)
    _fail(run, reason)


def _fail(run: Run, reason: str) -> None:
    cancel_runs(run.submission_id)
    Submission.objects.filter(pk=run.submission_id).update(failure=reason)
