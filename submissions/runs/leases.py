"""A worker holds a run under a lease, and every write of its depends on still holding it."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from submissions.models import Run
from submissions.runs import queue

logger = logging.getLogger(__name__)

BEAT_SECONDS = 2.0  # Also how soon a worker notices that its run was cancelled.
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 5, 600
UNLEASED = {"lease": None, "lease_expires_at": None}


class LeaseLost(Exception):
    """The run was cancelled, or given to another worker."""


def claim(*, has_engine: bool) -> Run | None:
    """Take the next run that this worker can execute."""
    candidates = queue.ready().filter(submission__limits__gpus__lte=settings.WORKER_GPUS)
    if not has_engine:
        candidates = candidates.filter(submission__image=None)
    while (pk := candidates.values_list("pk", flat=True).first()) is not None:
        lease = uuid.uuid4()
        # Another worker may have been quicker.
        if Run.objects.filter(pk=pk, state=Run.State.QUEUED).update(
            state=Run.State.RUNNING, lease=lease, lease_expires_at=_expiry(), retry_at=None
        ):
            runs = Run.objects.select_related("submission__image", "version__split")
            if run := runs.filter(pk=pk, lease=lease).first():
                return run
    return None


def update(run: Run, **fields: Any) -> None:
    """In a transaction this also locks the run, so the writes after it are safe too."""
    if not _held(run).update(**fields):
        raise LeaseLost


def release(run: Run, fault: str = "") -> None:
    """Put the run back in the queue; after a fault, with a pause that grows."""
    _held(run).update(**_requeued(run, fault))


def _requeued(run: Run, fault: str) -> dict[str, Any]:
    fields: dict[str, Any] = {"state": Run.State.QUEUED, "woken_at": None, **UNLEASED}
    if fault:
        pause = min(FIRST_RETRY_SECONDS * 2 ** min(run.faults, 10), LAST_RETRY_SECONDS)
        retry_at = timezone.now() + timedelta(seconds=pause)
        fields |= {"fault": fault, "faults": F("faults") + 1, "retry_at": retry_at}
    return fields


def requeue_expired() -> None:
    expired = Q(lease_expires_at__lt=timezone.now())
    for run in Run.objects.filter(expired).defer("plan"):
        # Asked again, as its worker may have renewed the lease since.
        _held(run).filter(expired).update(**_requeued(run, "Its worker stopped answering."))


@contextmanager
def heartbeat(run: Run) -> Iterator[threading.Event]:
    """Renew the lease from a thread. The event is set once the lease is lost."""
    lost, done = threading.Event(), threading.Event()
    thread = threading.Thread(target=_beat, args=(run, lost, done), daemon=True)
    thread.start()
    try:
        yield lost
    finally:
        done.set()
        thread.join()


def _beat(run: Run, lost: threading.Event, done: threading.Event) -> None:
    renewed = time.monotonic()
    while not lost.is_set() and not done.wait(min(BEAT_SECONDS, settings.LEASE_SECONDS / 4)):
        try:
            update(run, lease_expires_at=_expiry())
            renewed = time.monotonic()
        except LeaseLost:
            lost.set()
        except Error as error:
            logger.warning("Could not renew the lease of %s: %s", run, error)
            connection.close()
            if time.monotonic() - renewed > settings.LEASE_SECONDS:
                lost.set()
    connection.close()


def _held(run: Run) -> QuerySet[Run]:
    return Run.objects.filter(pk=run.pk, state=Run.State.RUNNING, lease=run.lease)


def _expiry() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)
