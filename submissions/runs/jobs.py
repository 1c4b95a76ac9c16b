"""A run's plan, as jobs for the runner's threads. Labels are never read here."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import ParamSpec, TypeVar

import msgspec
from django.db import connection

from benchmarks.models import TraceInput
from benchmarks.tracks import Conversation, Setting
from sandbox.outcomes import Job
from submissions.models import Run

INPUTS_A_PAGE = 250

P = ParamSpec("P")
T = TypeVar("T")


def remaining_jobs(run: Run) -> list[Job]:
    """Make a job of each planned item that has no stored outcome."""
    done = set(run.predictions.values_list("input_id", flat=True))
    remaining = [item for item in run.planned_items if item.key not in done]
    converse = Conversations(run, [item.key for item in remaining])
    return [Job(item.key, item.id, partial(converse, item.key)) for item in remaining]


class Conversations:
    """Begins an item's conversation. Inputs are read a page at a time, in about this order."""

    def __init__(self, run: Run, keys: Sequence[str]) -> None:
        self._track, self._setting = run.version.track, Setting(run.setting)
        self._unread: dict[str, list[str]] = {}  # Key → its page.
        for start in range(0, len(keys), INPUTS_A_PAGE):
            page = list(keys[start : start + INPUTS_A_PAGE])
            self._unread |= dict.fromkeys(page, page)
        self._bodies: dict[str, str] = {}
        self._read = from_any_thread(_read)
        self._lock = threading.Lock()

    def __call__(self, key: str) -> Conversation:
        with self._lock:
            if key not in self._bodies:
                page = self._unread.get(key, [key])
                self._bodies |= self._read(page)
                for each in page:
                    self._unread.pop(each, None)
            body = self._bodies.pop(key)
        return self._track.converse(msgspec.json.decode(body), self._setting)


def _read(keys: list[str]) -> dict[str, str]:
    return dict(TraceInput.objects.filter(pk__in=keys).values_list("pk", "body"))


def from_any_thread(function: Callable[P, T]) -> Callable[P, T]:
    """Wrap a query so that it closes the connection that Django opens for another thread."""
    owner = threading.current_thread()

    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return function(*args, **kwargs)
        finally:
            if threading.current_thread() is not owner:
                connection.close()

    return call
