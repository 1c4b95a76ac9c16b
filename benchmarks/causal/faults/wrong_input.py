from dataclasses import replace

from benchmarks.causal.faults.base import Fault, Scene
from benchmarks.causal.tasks import Ref
from benchmarks.causal.turns import Action, Move


class WrongInput(Fault):
    kind = "wrong_input"
    layer = "planning"
    actions = frozenset({Action.PLAN})
    summary = "planned an operation on an input that the task does not give it"

    def act(self, move: Move, scene: Scene) -> Move:
        if not move.arguments:
            return move
        name = scene.rng.choice(list(move.arguments))
        right = move.arguments[name]
        if isinstance(right, Ref):
            wrong = scene.rng.choice(_confusable(right, scene) or [right])
            return replace(move, arguments={**move.arguments, name: wrong})
        other = scene.task.lookalike(right, scene.rng)
        return replace(move, arguments={**move.arguments, name: other})


def _confusable(right: Ref, scene: Scene) -> list[Ref]:
    unit, needed = scene.task.by_key[right.key].unit, scene.turn.operation.needs
    return [
        Ref(operation.key)
        for operation in scene.task.operations
        if operation.key in scene.board and operation.key not in needed and operation.unit == unit
    ]


FAULTS = (WrongInput(),)
