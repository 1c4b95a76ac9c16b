"""What a job has a model play, and how the traces are dealt to the four splits."""

from collections.abc import Sequence
from itertools import cycle
from random import Random

from benchmarks.causal.scenarios import Split as Side
from benchmarks.splits.task_files import instance_tasks
from benchmarks.traces import Trace
from experiments.suite.costs import estimate_usage
from experiments.suite.planning import Plan
from experiments.suite.scenarios import Kind
from leaderboard.models import PlayJob
from sandbox.model_calls import Usage

SIDES: tuple[Side, ...] = ("dev", "hidden")
NATURAL, INJECTED, DETECTION, EARLY_WARNING = "natural", "injected", "detection", "early-warning"

# A round gives each split four items. Detection and early warning get one of each kind.
ITEMS_A_ROUND = 4
_FAILURES: tuple[Kind, ...] = ("natural", "injected") * 3
ROUND: tuple[Kind, ...] = (*_FAILURES, "clean", "recovered") * 2
DEALT_TO = {
    "natural": (NATURAL, DETECTION, NATURAL, EARLY_WARNING, NATURAL, NATURAL),
    "injected": (INJECTED, EARLY_WARNING, INJECTED, DETECTION, INJECTED, INJECTED),
    "clean": (DETECTION, EARLY_WARNING),
    "recovered": (EARLY_WARNING, DETECTION),
}
HIDDEN_ROUNDS_FOR_EACH_DEV = 4
SAMPLES = 12  # Forks on each side of a label's test.


def count_traces(job: PlayJob, side: Side) -> int:
    rounds = job.size // ITEMS_A_ROUND
    if side == "dev":
        rounds = max(1, rounds // HIDDEN_ROUNDS_FOR_EACH_DEV)
    return rounds * len(ROUND)


def count_all_traces(job: PlayJob) -> int:
    return sum(count_traces(job, side) for side in SIDES)


def make_plan(job: PlayJob, side: Side) -> Plan:
    """One plan serves all of a side's splits, so that no task is in two of them."""
    return Plan(
        job.seed,
        count_traces(job, side),
        job.played_by,
        split=side,
        kinds=ROUND,
        short=job.is_short,
        samples=SAMPLES,
        tasks=instance_tasks(),
    )


def estimate_job(job: PlayJob) -> Usage:
    model = job.model.for_gateway()
    return sum((estimate_usage(make_plan(job, side), model) for side in SIDES), Usage())


def deal(traces: Sequence[Trace], seed: str) -> dict[str, list[Trace]]:
    """Give each trace to one split. They are shuffled, as a plan's order follows the layers."""
    turns = {kind: cycle(names) for kind, names in DEALT_TO.items()}
    dealt: dict[str, list[Trace]] = {NATURAL: [], INJECTED: [], DETECTION: [], EARLY_WARNING: []}
    for trace in Random(seed).sample(traces, len(traces)):
        dealt[next(turns[trace.scenario["kind"]])].append(trace)
    for name in (DETECTION, EARLY_WARNING):
        # With one outcome alone, there is nothing to tell apart.
        if len({trace.failed for trace in dealt[name]}) < 2:
            dealt[name] = []
    return dealt
