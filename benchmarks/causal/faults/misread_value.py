from dataclasses import replace

from benchmarks.causal.faults.base import Fault, Scene
from benchmarks.causal.turns import Action, Turn


class MisreadValue(Fault):
    kind = "misread_value"
    layer = "input_handling"
    actions = frozenset({Action.CALL, Action.COMPUTE, Action.REPORT, Action.REVIEW, Action.ANSWER})
    summary = "miscopied a value from a message that it read"

    def perceive(self, turn: Turn, scene: Scene) -> Turn:
        if not turn.reading:
            return turn
        name = scene.rng.choice(list(turn.reading))
        misread = scene.task.lookalike(turn.reading[name], scene.rng)
        return replace(turn, reading={**turn.reading, name: misread})


FAULTS = (MisreadValue(),)
