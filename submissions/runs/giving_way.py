"""A dev run uses no quota and may take hours, so it gives its slot to another team's dev check."""

import time

from submissions.models import Run
from submissions.runs import queue
from submissions.runs.secrecy.seals import TEAM

LOOK_SECONDS = 0.5


class Lookout:
    def __init__(self, run: Run, *, has_engine: bool) -> None:
        self._run, self._has_engine = run, has_engine
        self._looked_at = time.monotonic()
        self._waiting: set[int] = set()
        self._is_wanted = self._gives_way = False

    def note_outcome(self) -> None:
        """Way is given only as an item ends, so that the run always gets on."""
        self._gives_way = self._is_wanted

    def gives_way(self) -> bool:
        is_due = time.monotonic() - self._looked_at >= LOOK_SECONDS
        if is_due and self._run.kind == Run.Kind.DEV:
            self._look()
        return self._gives_way

    def _look(self) -> None:
        """A check that is there at two looks has found no free worker."""
        checks = queue.claimable(has_engine=self._has_engine).filter(kind=Run.Kind.CHECK)
        others = checks.exclude(**{TEAM: self._run.submission.method.team_id})
        waiting = set(others.order_by().values_list("pk", flat=True))
        self._is_wanted = not waiting.isdisjoint(self._waiting)
        self._waiting, self._looked_at = waiting, time.monotonic()
