"""Scores, derived from stored predictions. Re-scoring runs no container."""

import json
from collections.abc import Mapping

from django.db.models import Exists, OuterRef

from benchmarks.hashing import JsonObject
from benchmarks.models import Split, SplitVersion
from benchmarks.results import mark, summarise
from benchmarks.tracks import TRACKS
from submissions.models import Run, Score


def score_run(
    run: Run, version: SplitVersion, replies: Mapping[str, JsonObject | None] | None = None
) -> Score:
    """On its stored predictions, or on the `replies` of a replay, which stores none."""
    if replies is None:
        replies = {
            key: json.loads(body) for key, body in run.predictions.values_list("input", "body")
        }
    items = list(version.items.values_list("input_id", "truth__body", "group"))
    marks = values = result = None
    if all(key in replies for key, _, _ in items):
        track = TRACKS[version.split.track]
        pairs = [(json.loads(truth), replies[key]) for key, truth, _ in items]
        marks, measured = mark(track, pairs), [track.measure(*pair) for pair in pairs]
        names = sorted({name for each in measured for name in each})
        values = {name: [each.get(name) for each in measured] for name in names}
        if not version.split.is_hidden:
            groups = [group for _, _, group in items]
            result = summarise(marks, groups, version.shown_metrics).model_dump()
    defaults = {"marks": marks, "values": values, "result": result}
    return Score.objects.update_or_create(run=run, version=version, defaults=defaults)[0]


def score_on_new_versions() -> None:
    finished = Run.objects.filter(state=Run.State.FINISHED).defer("plan")
    finished = finished.exclude(kind__in=[Run.Kind.CHECK, Run.Kind.REPLAY])
    for split in Split.objects.select_related("current__split"):
        for version in split.scored_versions:
            scored = Score.objects.filter(run=OuterRef("pk"), version=version)
            # One with marks and no values is from before those were kept.
            scored = scored.exclude(marks__isnull=False, values__isnull=True)
            for run in finished.filter(~Exists(scored), version__split=split):
                score_run(run, version)
