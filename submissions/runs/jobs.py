"""A run's plan, as jobs for the runner."""

from functools import partial

import msgspec

from benchmarks.models import TraceInput
from benchmarks.tracks import TRACKS, Conversation, Setting
from sandbox.outcomes import Job
from submissions.models import Run

INPUTS_IN_MEMORY = 250


def remaining_jobs(run: Run) -> list[Job]:
    """The items with no stored outcome. Labels are never read here."""
    done = set(run.predictions.values_list("input_id", flat=True))
    plan = [(key, id) for key, id in run.plan if key not in done]
    track, setting = TRACKS[run.version.split.track], Setting(run.setting)
    bodies: dict[str, str] = {}

    def converse(index: int) -> Conversation:
        key = plan[index][0]
        if key not in bodies:
            coming = [key for key, _ in plan[index : index + INPUTS_IN_MEMORY]]
            bodies.update(TraceInput.objects.filter(pk__in=coming).values_list("pk", "body"))
        return track.converse(msgspec.json.decode(bodies.pop(key)), setting)

    return [Job(key, id, partial(converse, index)) for index, (key, id) in enumerate(plan)]
