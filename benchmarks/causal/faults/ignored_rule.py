from dataclasses import replace

from benchmarks.causal.faults.base import Fault, Scene
from benchmarks.causal.turns import Action, Turn


class IgnoredRule(Fault):
    kind = "ignored_rule"
    layer = "prompting"
    actions = frozenset({Action.CALL, Action.COMPUTE})
    summary = "ignored a rule in its prompt"

    def perceive(self, turn: Turn, scene: Scene) -> Turn:
        if not turn.operation.rules:
            return turn
        rule = scene.rng.choice(turn.operation.rules)
        return replace(turn, prompt=turn.prompt.replace(rule.text, ""))

    def recurs(self, first: Turn, later: Turn) -> bool:
        return later.agent == first.agent and later.operation.rules == first.operation.rules


FAULTS = (IgnoredRule(),)
