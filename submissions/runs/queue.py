"""The queue of runs, which is a query."""

from datetime import timedelta

from django.db.models import Case, Q, QuerySet, When
from django.utils import timezone

from submissions.models import Run, Submission, Worker

WORKER_GONE_AFTER = timedelta(seconds=60)


def queued() -> QuerySet[Run]:
    """In the order served. Dev checks go first, as someone is waiting to read their logs."""
    urgency = Case(When(kind=Run.Kind.CHECK, then=0), When(original=None, then=1), default=2)
    return Run.objects.filter(state=Run.State.QUEUED).order_by(urgency, "pk")


def ready() -> QuerySet[Run]:
    return queued().filter(Q(retry_at=None) | Q(retry_at__lte=timezone.now()))


def place_of(submission: Submission) -> int | None:
    """1 for the submission that is served next."""
    order = list(dict.fromkeys(queued().values_list("submission", flat=True)))
    return order.index(submission.pk) + 1 if submission.pk in order else None


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gt=timezone.now() - WORKER_GONE_AFTER)


def why_paused(submission: Submission) -> str:
    """With no amounts, which a method controls."""
    if any(run.pause == Run.Pause.BUDGET for run in submission.runs.all()):
        return (
            "The budget for model calls is spent, or too small for the estimate. "
            "It resumes when a maintainer raises it."
        )
    return "The model's provider is failing. Maintainers are told, and it resumes by itself."


def why_waiting(submission: Submission) -> str:
    workers = list(live_workers())
    if not workers:
        return "No worker is running. It starts as soon as one is."
    if submission.image_id and not (workers := [w for w in workers if not w.engine_problem]):
        return "No worker has a container engine, and uploaded code runs only in a container."
    if all(worker.gpus < submission.limits["gpus"] for worker in workers):
        return "No running worker has the GPUs that its resource class needs."
    if queued().filter(submission=submission, retry_at__isnull=False).exists():
        return "The platform had a fault. The run resumes by itself, and costs no further quota."
    return "Waiting for a free worker."
