"""How far a split's scores can be trusted: its priors, its shortcuts and its size."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist

from pydantic import BaseModel

from benchmarks.matching import bare_agent
from benchmarks.shortcuts import ShortcutReport, probe_shortcuts
from benchmarks.traces import Trace

LEAST_TO_PROBE = 10
DISCORDANCE = 0.3  # The share of items on which one of two methods is right, and not the other.


class Health(BaseModel):
    """Priors are shares of the labelled items that were measured."""

    measured: int
    commonest_steps: dict[int, float]
    commonest_agents: dict[str, float]
    by_fifth_of_the_trace: list[float]
    shortcuts: ShortcutReport | None


def measure_health(traces: Sequence[Trace]) -> Health:
    """The probes are fitted on every other trace, and scored on the rest."""
    usable = [(t, t.label) for t in traces if t.label and 0 <= t.label.step < len(t.steps)]
    count = len(usable)
    steps = Counter(label.step for _, label in usable)
    agents = Counter(bare_agent(label.agent) for _, label in usable)
    fifths = Counter(int(5 * (label.step + 0.5) / len(t.steps)) for t, label in usable)
    halves = [trace for trace, _ in usable[::2]], [trace for trace, _ in usable[1::2]]
    return Health(
        measured=count,
        commonest_steps={step: n / count for step, n in steps.most_common(3)},
        commonest_agents={agent: n / count for agent, n in agents.most_common(3)},
        by_fifth_of_the_trace=[fifths[fifth] / max(count, 1) for fifth in range(5)],
        shortcuts=probe_shortcuts(*halves) if count >= LEAST_TO_PROBE else None,
    )


def detectable_difference(items: int) -> float:
    """The smallest true gap that a paired test at 5% finds four times in five (Connor, 1987)."""
    if not items:
        return 1.0
    alpha, power = NormalDist().inv_cdf(0.975), NormalDist().inv_cdf(0.8)
    gap = 0.0
    for _ in range(20):
        spread = math.sqrt(max(DISCORDANCE - gap**2, 0))
        gap = (alpha * math.sqrt(DISCORDANCE) + power * spread) / math.sqrt(items)
    return min(gap, 1.0)
