"""Put a run's jobs through a method that calls no model, one at a time."""

from collections.abc import Callable, Sequence

from sandbox.instances import Launcher
from sandbox.lanes import run_lanes
from sandbox.outcomes import Ending, Job, Outcome

__all__ = ["Launcher", "run_jobs"]


def run_jobs(
    launcher: Launcher,
    jobs: Sequence[Job],
    on_outcome: Callable[[Outcome], None],
    *,
    before_first_item: Callable[[], None] = lambda: None,
    interrupted: Callable[[], bool] = lambda: False,
) -> Ending:
    """`run_lanes` with one lane: outcomes come in order, and all runs on the calling thread."""
    return run_lanes(
        launcher, jobs, on_outcome, before_first_item=before_first_item, interrupted=interrupted
    )
