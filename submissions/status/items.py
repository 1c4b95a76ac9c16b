"""What a team is told of each item of a dev run."""

import json
from collections.abc import Sequence

from pydantic import BaseModel

from benchmarks.hashing import JsonObject
from benchmarks.traces import Truth
from benchmarks.tracks import TRACKS
from sandbox.outcomes import ErrorKind
from sandbox.runner.failures import advice
from submissions.descriptions import ModelUse, model_use
from submissions.models import Run


class ItemStatus(BaseModel):
    item: str
    prediction: JsonObject | None
    label: JsonObject | None  # None for a run that succeeded.
    said: str
    truth: str
    error: str
    detail: str
    advice: str
    log: str
    seconds: float
    usage: ModelUse | None


def describe_items(run: Run, *, failed_only: bool = False) -> Sequence[ItemStatus]:
    """`run` comes from `readable_runs`."""
    limits, track = run.submission.pinned_limits, TRACKS[run.version.split.track]
    predictions = run.predictions.exclude(error="") if failed_only else run.predictions.all()
    by_input = {prediction.input_id: prediction for prediction in predictions.defer("calls")}
    return [
        ItemStatus(
            item=name,
            prediction=each.reply,
            label=json.loads(body).get("label"),
            said=track.tell(each.reply) if each.reply else "",
            truth=Truth.parse(body).tell(),
            error=each.error,
            detail=each.detail,
            advice=advice(ErrorKind(each.error), limits, each.detail) if each.error else "",
            log=each.log,
            seconds=round(each.seconds, 3),
            usage=model_use(each.usage, rounded=False),
        )
        for name, key, body in run.version.items.values_list("name", "input_id", "truth__body")
        if (each := by_input.get(key))
    ]
