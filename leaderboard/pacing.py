"""Doing one round of work for many wake-ups."""

import time
from collections.abc import Callable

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
