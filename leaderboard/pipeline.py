"""The only place that sequences the apps, doing one round of work for many wake-ups."""

import time
from collections.abc import Callable

from audits import scheduling
from audits.jobs import audit_what_is_due
from audits.tasks import ask_model_auditor, audit
from benchmarks.models import Split
from judges.tasks import is_judging_due, judge_what_is_due
from leaderboard.boards.lookup import published_boards
from leaderboard.playing.jobs import is_playing_due
from leaderboard.playing.tasks import play
from leaderboard.publishing.item_sets import ItemSets
from leaderboard.publishing.stages import publish
from submissions.models import is_on_standby
from submissions.runs.leases import requeue_expired
from submissions.runs.pauses import resume_what_can
from submissions.runs.reruns import verify_public_runs
from submissions.runs.scoring import score_on_new_versions
from submissions.runs.secrecy.seals import due_seals, lift_due_seals
from submissions.status.emails import due_notices
from submissions.tasks import notify, wake_workers
from submissions.waking import count_wake_ups

REST_PER_SECOND_OF_WORK = 7


class Pacer:
    def __init__(self, longest_rest: float) -> None:
        self._longest_rest = longest_rest
        self._began = self._rested = 0.0

    def run(self, work: Callable[[], None], asked_at: float | None) -> None:
        """Skip the work if a round began after it was asked for, and so saw what had changed."""
        if asked_at is not None and asked_at < self._began <= time.time():
            return
        time.sleep(max(0.0, self._rested - time.monotonic()))  # Meanwhile wake-ups gather.
        began, processor = time.time(), time.process_time()
        work()
        rest = REST_PER_SECOND_OF_WORK * (time.process_time() - processor)
        self._began, self._rested = began, time.monotonic() + min(rest, self._longest_rest)


class Rounds:
    """Spares an idle instance the part of a round that grows with its submissions."""

    def __init__(self, sweep_seconds: float) -> None:
        self._sweep_seconds = sweep_seconds  # In case a change was not counted.
        self._seen, self._sweep_at = -1, 0.0

    def run(self) -> None:
        count = count_wake_ups()
        is_due = time.monotonic() >= self._sweep_at or due_seals().exists()
        has_changed = count != self._seen or is_due
        advance(has_changed=has_changed)
        if has_changed:
            self._seen, self._sweep_at = count, time.monotonic() + self._sweep_seconds


def advance(*, has_changed: bool = True) -> None:
    """Find in the database what is ready, and do or queue what comes next. Idempotent."""
    requeue_expired()
    resume_what_can()
    if has_changed:
        lift_due_seals()
        verify_public_runs()
        scheduling.schedule()
    wake_workers()
    if scheduling.due_checks().exists():
        audit.apply_async(expires=60)
    if not is_on_standby():
        _queue_model_work()
    if has_changed:
        refresh_boards()
    if any(due_notices()):
        # Not on the pipeline's own worker, which a slow mail server would hold up.
        notify.apply_async(expires=60)


def _queue_model_work() -> None:
    if scheduling.due_model_audits().exists():
        ask_model_auditor.apply_async(expires=60)
    if is_judging_due():
        judge_what_is_due.apply_async(expires=60)
    if is_playing_due():
        play.apply_async(expires=60)


def catch_up() -> None:
    """Audit and publish now, for a command that has no worker to wait for."""
    scheduling.schedule()
    audit_what_is_due()
    refresh_boards()


def refresh_boards() -> None:
    score_on_new_versions()
    before = published_boards().count()
    _publish_what_changed()
    if published_boards().count() > before:
        _publish_what_changed()  # Each board's page links to the others.


def _publish_what_changed() -> None:
    for split in Split.objects.filter(is_hidden=True):
        for is_upstream in (False, True) if split.labels_are_public else (False,):
            sets = ItemSets(split, upstream=is_upstream)
            for setting in sets.track.settings:
                board, _ = split.boards.get_or_create(setting=setting, is_upstream=is_upstream)
                publish(board, sets)
