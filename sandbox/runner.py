"""Put a run's jobs through a method, one at a time. A failure costs its own item only."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from sandbox.diagnosis import diagnose
from sandbox.exchange import Exchange, ItemFailed, Session
from sandbox.instances import CannotStart, Launcher
from sandbox.logs import storable
from sandbox.outcomes import Ending, ErrorKind, Job, Outcome
from sandbox.replies import Dialogue

__all__ = ["Launcher", "run_jobs"]

MIN_ITEMS_TO_JUDGE = 10
HOPELESS_SHARE = 0.9
MAX_HUNG_STARTS = 3  # In a row; twice as many for a method that has shown that it can start.
NOT_RUN_BECAUSE = {
    Ending.STOPPED_EARLY: "the run was stopped early, since the method kept failing",
    Ending.OUT_OF_TIME: "the run had used up its time",
}


def run_jobs(
    launcher: Launcher,
    jobs: Sequence[Job],
    on_outcome: Callable[[Outcome], None],
    *,
    before_first_item: Callable[[], None] = lambda: None,
    interrupted: Callable[[], bool] = lambda: False,
) -> Ending:
    """Give every job one outcome, in order, unless interrupted. Raises PlatformFault.

    `before_first_item` is called once, when the method has started and nothing has been sent.
    `interrupted` is polled before each item and while waiting. A job's `converse` may be called
    again, and must then make the same requests for the same replies.
    """
    run = _Run(launcher, before_first_item, interrupted)
    done = 0
    try:
        for job, following in zip_longest(jobs, jobs[1:]):
            on_outcome(run.take(job, following))
            done += 1
        return Ending.COMPLETE
    except _RunEnded as end:
        ending = end.ending
    finally:
        run.stop_method()
    if ending is not Ending.INTERRUPTED:
        for job in jobs[done:]:
            on_outcome(Outcome(job.key, error=ErrorKind.NOT_RUN, detail=NOT_RUN_BECAUSE[ending]))
    return ending


class _RunEnded(Exception):
    def __init__(self, ending: Ending) -> None:
        self.ending = ending


@dataclass
class _Tally:
    items: int = 0
    failures: int = 0
    hung_starts: int = 0

    def hopeless(self) -> bool:
        patience = MAX_HUNG_STARTS * (1 if self.failures == self.items else 2)
        nearly_all = self.failures >= HOPELESS_SHARE * self.items
        return self.hung_starts >= patience or (self.items >= MIN_ITEMS_TO_JUDGE and nearly_all)


class _Run:
    def __init__(
        self, launcher: Launcher, on_start: Callable[[], None], interrupted: Callable[[], bool]
    ) -> None:
        self._launcher = launcher
        self._on_start: Callable[[], None] | None = on_start
        self._interrupted = interrupted
        self._deadline = time.monotonic() + launcher.limits.run_seconds
        self._session: Session | None = None
        self._tally = _Tally()
        self._following: Job | None = None
        self._prepared: dict[str, Dialogue] = {}

    def take(self, job: Job, following: Job | None) -> Outcome:
        self._following = following
        self._checkpoint()
        if self._tally.hopeless():
            raise _RunEnded(Ending.STOPPED_EARLY)
        began = time.monotonic()
        try:
            outcome = self._attempt(job, began)
        except CannotStart as error:
            detail = storable(f"the method could not be started: {error!s:.500}")
            outcome = Outcome(job.key, error=ErrorKind.CRASH, detail=detail)
        self._tally.items += 1
        self._tally.failures += outcome.error is not None
        return outcome

    def stop_method(self) -> None:
        session, self._session = self._session, None
        if session:
            session.instance.stop()

    def _attempt(self, job: Job, began: float) -> Outcome:
        session = self._session or self._start_method()
        dialogue = self._prepared.pop(job.id, None) or Dialogue(job)
        exchange = Exchange(session, dialogue, self._launcher.limits)
        try:
            prediction = exchange.run(self._checkpoint, meanwhile=self._prepare_following)
        except ItemFailed as failure:
            symptom, detail = failure.kind, failure.detail
        else:
            self._tally.hung_starts = 0
            seconds = time.monotonic() - began
            return Outcome(job.key, prediction, log=exchange.log.text(), seconds=seconds)
        seconds = time.monotonic() - began
        condition = session.instance.examine()
        self.stop_method()
        finished = symptom is ErrorKind.CRASH and condition.exit_code == 0
        if finished and session.answered and not exchange.dialogue.replies:
            return self._attempt(job, began)  # It left after its last reply, before this item.
        hung = symptom is ErrorKind.STARTUP_TIMEOUT
        self._tally.hung_starts = self._tally.hung_starts + 1 if hung else 0
        log = exchange.abandon()
        kind, detail = diagnose(symptom, detail, condition, log, sandboxed=self._launcher.sandboxed)
        return Outcome(job.key, error=kind, detail=storable(detail), log=log, seconds=seconds)

    def _prepare_following(self) -> None:
        # Loading and encoding a trace takes as long as a quick method's reply.
        job, self._following = self._following, None
        if job:
            self._prepared[job.id] = Dialogue(job)

    def _start_method(self) -> Session:
        self._session = Session(self._launcher.start())
        on_start, self._on_start = self._on_start, None
        if on_start:
            on_start()
        return self._session

    def _checkpoint(self) -> None:
        if self._interrupted():
            raise _RunEnded(Ending.INTERRUPTED)
        if time.monotonic() >= self._deadline:
            raise _RunEnded(Ending.OUT_OF_TIME)
