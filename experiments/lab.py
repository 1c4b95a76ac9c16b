"""Run a team's attempts, several at once, and each only once.

An attempt's key says all that it is. So a procedure that is run again on the same store finds its
attempts there, which is both how work resumes and how a label is checked with no provider.
"""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Self

from benchmarks.hashing import JsonObject
from experiments.attempts import Attempt, Void, VoidCause
from experiments.interventions import Branch
from experiments.providers import Buyer, Meter, NotRecorded, Provider
from experiments.sessions import Halted, Session
from experiments.store import Store
from experiments.teams import Ending, Team
from experiments.worlds import Task
from sandbox.gateway.model_names import ANY_NAME
from sandbox.gateway.providers import Model
from sandbox.model_calls import Usage

ANY_MODEL = {ANY_NAME: Model("model", "", "model")}
DRAWS_FOR_EACH_FORK = 2  # So sampling gives up when over half the forks are void.


class VoidForks(Exception):
    """Too many forks of a branch were void to fill a sample."""

    def __init__(self, void: Void) -> None:
        super().__init__(void.detail)
        self.void = void


def name_run(task_id: str, draw: int = 0) -> str:
    """Give the key of a task's run."""
    return f"{task_id}#{draw}"


class Lab:
    """Thread-safe. Its methods raise a PlatformFault when the work cannot go on."""

    def __init__(
        self,
        team: Team,
        store: Store,
        provider: Provider | None = None,
        *,
        width: int = 8,
        seed: str | None = None,
        recheck: bool = False,
        max_calls: int | None = None,
        models: Mapping[str, Model] = ANY_MODEL,
        on_stop: Callable[[], None] = lambda: None,
    ) -> None:
        """`width` is the most attempts at once. With `seed`, each call carries one drawn from it.

        `recheck` believes no recorded ending: the team must reach it again from the recorded
        answers. Of `models`, the address and prices are not read. `on_stop` can end a provider's
        waiting to retry.
        """
        self.width = width
        self._team = team
        self._store = store
        self._meter = Meter(provider, max_calls) if provider else None
        self._is_live = provider is not None
        self._buyer = Buyer(store, self._meter, seed)
        self._recheck = recheck
        self._models = models
        self._on_stop = on_stop
        self._settled: set[str] = set()
        self._pool = ThreadPoolExecutor(width, "attempt")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._pool.shutdown()

    @property
    def usage(self) -> Usage:
        """What this lab has bought."""
        return self._meter.usage if self._meter else Usage()

    @property
    def attempts_made(self) -> int:
        """How often this lab has run the team to an end."""
        return len(self._settled)

    def is_random(self, request: JsonObject) -> bool:
        """Say whether the model's answer to a request can be redrawn."""
        settings = (request | model.parameters for model in self._models.values())
        return any(setting.get("temperature") != 0 for setting in settings)

    def stop(self) -> None:
        """End all attempts with `Stopped`. Calls in flight are waited for, and kept."""
        self._buyer.stopped.set()
        self._on_stop()

    def play(self, task: Task, draw: int = 0) -> Attempt:
        """Run the team on a task. Each draw is another run."""
        return self._obtain(task, None, [name_run(task.id, draw)])[0]

    def fork(self, task: Task, branch: Branch, purpose: str, draws: range) -> list[Attempt]:
        """Run a branch once for each draw. Forks for different purposes are independent."""
        return self._obtain(task, branch, [f"{branch.key}/{purpose}#{draw}" for draw in draws])

    def sample(self, task: Task, branch: Branch, purpose: str, size: int) -> list[Attempt]:
        """Give `size` forks that are not void. Raises VoidForks."""
        sound: list[Attempt] = []
        drawn = 0
        while missing := size - len(sound):
            forks = self.fork(task, branch, purpose, range(drawn, drawn + missing))
            drawn += missing
            sound += [fork for fork in forks if fork.void is None]
            voids = [fork.void for fork in forks if fork.void]
            if voids and drawn + len(voids) > DRAWS_FOR_EACH_FORK * size:
                raise VoidForks(voids[-1])
        return sound

    def _obtain(self, task: Task, branch: Branch | None, keys: list[str]) -> list[Attempt]:
        self._buyer.check_running()
        futures = [self._pool.submit(self._settle, task, branch, key) for key in keys]
        return [future.result() for future in futures]

    def _settle(self, task: Task, branch: Branch | None, key: str) -> Attempt:
        recorded = self._store.find_attempt(key)
        if recorded and (key in self._settled or self._trusts(recorded)):
            return recorded
        if recorded is None and not self._is_live:
            raise NotRecorded(f"The recording lacks the attempt {key}.")
        attempt = self._run(task, branch, key)
        if recorded is None or (recorded != attempt and not self._recheck):
            self._store.add_attempt(attempt)
        elif recorded == attempt:
            attempt = recorded
        else:
            raise NotRecorded(f"The attempt {key} does not end as the recording says.")
        self._settled.add(key)
        return attempt

    def _trusts(self, recorded: Attempt) -> bool:
        if self._recheck:
            return recorded.void is not None and recorded.void.cause is VoidCause.TIMEOUT
        # What made an attempt void may have been mended, and its answers are not bought again.
        return recorded.void is None or not self._is_live

    def _run(self, task: Task, branch: Branch | None, key: str) -> Attempt:
        self._buyer.check_running()
        started = branch.base.started if branch else datetime.now(UTC).isoformat("T", "seconds")
        world = task.open_world()
        session = Session(key, branch, world, self._buyer, self._models)
        try:
            ending = self._team.run(task.question, session)
            succeeded = ending.answer is not None and world.judge(ending.answer)
            void = _find_void(session, ending, succeeded)
        except Halted as halt:
            ending, succeeded, void = Ending(None, str(halt)), False, halt.void
        finally:
            session.close()
        events, succeeded = tuple(session.events), succeeded and void is None
        return Attempt(key, events, ending.answer, succeeded, void, started, ending.complaint)


def _find_void(session: Session, ending: Ending, succeeded: bool) -> Void | None:
    if unasked := session.describe_unasked():
        return Void(VoidCause.NOT_REPEATED, f"{unasked} {ending.complaint}".strip())
    if session.refusal and not succeeded:
        return Void(VoidCause.REFUSED, f"The team's last request was refused: {session.refusal}")
    if ending.left_a_call and not succeeded:
        return Void(VoidCause.ABANDONED, "The team ended before the model had answered it.")
    if not session.events:
        return Void(VoidCause.NO_CALLS, f"The team called no model. {ending.complaint}".strip())
    return None
