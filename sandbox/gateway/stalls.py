"""The time that an item loses to waits which are not its method's doing."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Stalls:
    """A stopwatch for several threads: waits that overlap count once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._spans: list[list[float]] = []

    @contextmanager
    def waiting(self, since: float | None = None) -> Iterator[None]:
        """`since` backdates the wait: an attempt is known to be lost only once it has failed."""
        span = [time.monotonic() if since is None else since, math.inf]
        with self._lock:
            self._spans.append(span)
        try:
            yield
        finally:
            span[1] = time.monotonic()

    @property
    def seconds(self) -> float:
        with self._lock:
            spans = sorted((start, end) for start, end in self._spans)
        now, total, reached = time.monotonic(), 0.0, -math.inf
        for start, end in spans:
            total += max(0.0, min(end, now) - max(start, reached))
            reached = max(reached, min(end, now))
        return total
