"""The only place that sequences the apps."""

from benchmarks.models import Split
from benchmarks.tracks import Setting
from leaderboard.publishing import publish, sources_of
from leaderboard.scopes import Scopes
from submissions.runs.leases import requeue_expired
from submissions.runs.pauses import resume_what_can
from submissions.runs.reruns import verify_public_runs
from submissions.runs.scoring import score_on_new_versions
from submissions.tasks import wake_workers


def advance() -> None:
    """Find in the database what is ready, and do or queue what comes next. Idempotent."""
    requeue_expired()
    resume_what_can()
    verify_public_runs()
    wake_workers()
    refresh_boards()


def refresh_boards() -> None:
    score_on_new_versions()
    for split in Split.objects.filter(is_hidden=True):
        scopes = Scopes(split)
        for setting in Setting:
            board, _ = split.boards.get_or_create(setting=setting)
            if board.sources != sources_of(board, scopes):
                publish(board.pk)
