"""The only place that sequences the apps."""

from audits import scheduling
from audits.gates import withheld_submissions
from audits.jobs import audit_what_is_due
from audits.tasks import audit
from benchmarks.models import Split
from judges.tasks import is_judging_due, judge_what_is_due
from leaderboard.publishing import publish, sources_of
from leaderboard.reading import published_boards
from leaderboard.scopes import Scopes
from submissions.notices import due_notices
from submissions.runs.leases import requeue_expired
from submissions.runs.pauses import resume_what_can
from submissions.runs.reruns import verify_public_runs
from submissions.runs.scoring import score_on_new_versions
from submissions.tasks import notify, wake_workers


def advance() -> None:
    """Find in the database what is ready, and do or queue what comes next. Idempotent."""
    requeue_expired()
    resume_what_can()
    verify_public_runs()
    wake_workers()
    scheduling.schedule()
    if scheduling.due().exists():
        audit.apply_async(expires=60)
    if is_judging_due():
        judge_what_is_due.apply_async(expires=60)
    refresh_boards()
    if any(due_notices()):
        # Not on the pipeline's own worker, which a slow mail server would hold up.
        notify.apply_async(expires=60)


def catch_up() -> None:
    """Audit and publish now, for a command that has no worker to wait for."""
    scheduling.schedule()
    audit_what_is_due(with_models=False)
    refresh_boards()


def refresh_boards() -> None:
    score_on_new_versions()
    before = published_boards().count()
    _publish_what_changed()
    if published_boards().count() > before:
        _publish_what_changed()  # Each board's page links to the others.


def _publish_what_changed() -> None:
    withheld = withheld_submissions()
    for split in Split.objects.filter(is_hidden=True):
        for is_upstream in (False, True) if split.labels_are_public else (False,):
            scopes = Scopes(split, upstream=is_upstream)
            for setting in scopes.track.settings:
                board, _ = split.boards.get_or_create(setting=setting, is_upstream=is_upstream)
                if board.sources != sources_of(board, scopes, withheld):
                    publish(board.pk)
