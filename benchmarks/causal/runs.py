"""The record of one execution."""

from dataclasses import dataclass
from enum import StrEnum

from benchmarks.causal.turns import Action, Move, Turn
from benchmarks.hashing import JsonObject


class Outcome(StrEnum):
    CLEAN = "clean"
    PASSIVE_SUCCESS = "passive_success"
    ACTIVE_RECOVERY = "active_recovery"
    FAILURE = "failure"


@dataclass(frozen=True)
class Event:
    """One step. `strikes` holds the places, in the scenario, of the faults that changed it."""

    index: int
    turn: Turn
    move: Move
    seconds: float
    parents: tuple[int, ...]
    delta: JsonObject
    strikes: tuple[int, ...]


@dataclass(frozen=True)
class Run:
    events: tuple[Event, ...]
    succeeded: bool

    @property
    def struck(self) -> list[Event]:
        return [event for event in self.events if event.strikes]

    def noticed(self, event: Event) -> bool:
        """Whether this step's work was found wanting, and was then done again."""
        key = event.turn.operation.key
        rest = [later for later in self.events[event.index :] if later.turn.operation.key == key]
        alarm = next((later.index for later in rest if later.move.problem), len(self.events))
        again = (Action.PLAN, Action.CALL)
        return any(later.index > alarm and later.turn.action in again for later in rest)

    @property
    def outcome(self) -> Outcome:
        if not self.succeeded:
            return Outcome.FAILURE
        if any(self.noticed(event) for event in self.struck):
            return Outcome.ACTIVE_RECOVERY
        return Outcome.PASSIVE_SUCCESS if self.struck else Outcome.CLEAN
