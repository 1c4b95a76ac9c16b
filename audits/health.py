"""How far a split's scores can be trusted: its priors, its shortcuts and its size."""

import math
from collections import Counter
from collections.abc import Iterable
from heapq import heappush, heapreplace
from operator import itemgetter
from random import Random
from statistics import NormalDist

from pydantic import BaseModel

from benchmarks.formats.packing import PackedTraces, pack
from benchmarks.matching import bare_agent
from benchmarks.shortcuts import ShortcutReport, probe_shortcuts
from benchmarks.traces import Trace

LEAST_TO_PROBE = 10
MOST_PROBED = 600  # Bounds the memory that the probes' cues take.
DISCORDANCE = 0.3  # The share of items on which one of two methods is right, and not the other.


class Health(BaseModel):
    """Priors are shares of the labelled items that were measured."""

    measured: int
    commonest_steps: dict[int, float]
    commonest_agents: dict[str, float]
    by_fifth_of_the_trace: list[float]
    shortcuts: ShortcutReport | None


def measure_health(traces: Iterable[Trace]) -> Health:
    """Priors are of all traces. Probes are fitted on half of a sample, and scored on the rest."""
    steps, agents, fifths = Counter[int](), Counter[str](), Counter[int]()
    rng = Random(0)
    lots: list[tuple[float, int, bytes]] = []  # A heap of the traces that drew the highest lots.
    for position, trace in enumerate(traces):
        if (label := trace.label) and trace.labelled_step:
            steps[label.step] += 1
            agents[bare_agent(label.agent)] += 1
            fifths[int(5 * (label.step + 0.5) / len(trace.steps))] += 1
            lot = rng.random()
            if len(lots) < MOST_PROBED:
                heappush(lots, (lot, position, pack(trace)))
            elif lot > lots[0][0]:
                heapreplace(lots, (lot, position, pack(trace)))
    count = steps.total()
    probed = PackedTraces.from_packed(packed for *_, packed in sorted(lots, key=itemgetter(1)))
    return Health(
        measured=count,
        commonest_steps={step: n / count for step, n in steps.most_common(3)},
        commonest_agents={agent: n / count for agent, n in agents.most_common(3)},
        by_fifth_of_the_trace=[fifths[fifth] / max(count, 1) for fifth in range(5)],
        shortcuts=probe_shortcuts(probed[::2], probed[1::2]) if count >= LEAST_TO_PROBE else None,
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
