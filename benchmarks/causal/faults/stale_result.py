from dataclasses import replace

from benchmarks.causal.faults.base import Fault, Scene
from benchmarks.causal.turns import Action, Turn


class StaleResult(Fault):
    """A cache with too coarse a key: the reply is true, but of a neighbouring call."""

    kind = "stale_result"
    layer = "tool_use"
    actions = frozenset({Action.RESULT})
    summary = "returned the result of a different call"

    def perceive(self, turn: Turn, scene: Scene) -> Turn:
        names = [name for name in turn.reading if name not in turn.route.fixed]
        if not names or not turn.schema["read_only"]:
            return turn
        name = scene.rng.choice(names)
        other = scene.task.lookalike(turn.reading[name], scene.rng)
        return replace(turn, reading={**turn.reading, name: other})


FAULTS = (StaleResult(),)
