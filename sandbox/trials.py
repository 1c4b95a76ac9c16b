"""A run of a method over traces from a file, with no server."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from benchmarks.hashing import JsonObject
from benchmarks.traces import Trace
from benchmarks.tracks import Setting, Track
from sandbox.outcomes import Ending, ErrorKind, Job, Outcome
from sandbox.planning import plan_items
from sandbox.runner import Launcher, run_jobs


@dataclass(frozen=True)
class Trial:
    outcomes: Sequence[Outcome]  # In the order of the run. Their keys are the traces' ids.
    ending: Ending

    @property
    def predictions(self) -> dict[str, JsonObject | None]:
        return {outcome.key: outcome.prediction for outcome in self.outcomes}

    @property
    def errors(self) -> Counter[ErrorKind]:
        return Counter(outcome.error for outcome in self.outcomes if outcome.error)


def plan_trial(
    traces: Sequence[Trace], track: Track, setting: Setting, seed: int, limit: int | None = None
) -> list[Job]:
    """Shuffled as on the platform, so the first `limit` are a fair sample."""
    inputs = {trace.id: trace.input() for trace in traces}
    return [
        Job(key, opaque_id, partial(track.converse, inputs[key], setting))
        for key, opaque_id in plan_items(inputs, str(seed))[:limit]
    ]


def run_trial(
    launcher: Launcher, jobs: Sequence[Job], on_outcome: Callable[[Outcome], None]
) -> Trial:
    outcomes: list[Outcome] = []

    def record(outcome: Outcome) -> None:
        outcomes.append(outcome)
        on_outcome(outcome)

    ending = run_jobs(launcher, jobs, record)
    return Trial(outcomes, ending)
