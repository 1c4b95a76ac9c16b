"""Which submissions and runs a user may see."""

from django.db.models import Prefetch, QuerySet

from submissions.models import Batch, Run, Submission, User
from submissions.runs.secrecy import seals


def all_submissions() -> QuerySet[Submission]:
    """With what a status reads."""
    runs = Run.objects.filter(original=None).select_related("version__split__current").defer("plan")
    runs = runs.prefetch_related("scores", Prefetch("reruns", seals.told_runs().defer("plan")))
    batches = Batch.objects.exclude(kind=Batch.Kind.RERUNS)
    submissions = Submission.objects.select_related("method__team", "image", "resource_class")
    # Runs first: a batch is sealed before its hidden runs can finish.
    return submissions.prefetch_related(Prefetch("runs", runs), Prefetch("batches", batches))


def visible_submissions(user: User) -> QuerySet[Submission]:
    if user.is_staff:
        return all_submissions()
    return all_submissions().filter(method__team__members=user)


def readable_runs(user: User) -> QuerySet[Run]:
    """The runs whose items, replies and logs this user may see."""
    runs = Run.objects.select_related("submission__method", "version__split").defer("plan")
    if user.is_staff:
        return runs
    return runs.filter(submission__method__team__members=user, version__split__is_hidden=False)
