"""Keeping a lease or a lock from lapsing while its holder lives."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

logger = logging.getLogger(__name__)


def expiry() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)


@contextmanager
def renewing(what: object, renew: Callable[[], int], seconds: float) -> Iterator[threading.Event]:
    """Call `renew` from a thread. The event is set once it updates no row, or cannot in time."""
    lost, done = threading.Event(), threading.Event()

    def beat() -> None:
        renewed = time.monotonic()
        while not lost.is_set() and not done.wait(seconds):
            try:
                if not renew():
                    lost.set()
                renewed = time.monotonic()
            except Error as error:
                logger.warning("Could not renew the lease of %s: %s", what, error)
                connection.close()
                if time.monotonic() - renewed > settings.LEASE_SECONDS:
                    lost.set()
        connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield lost
    finally:
        done.set()
        thread.join()
