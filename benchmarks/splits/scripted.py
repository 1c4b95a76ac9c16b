"""Generating the scripted suite's splits, for every track."""

import sys
from collections import Counter
from pathlib import Path

from django.conf import settings
from django.db import transaction

from benchmarks.causal.card import data_card
from benchmarks.causal.families import census
from benchmarks.causal.suite import generate
from benchmarks.formats.jsonl import trace_line
from benchmarks.models import SMALL_SECRET_ITEMS, Split, Success
from benchmarks.splits.names import CAUSAL_SLUG
from benchmarks.splits.storing import Origin, store_split
from benchmarks.splits.track_items import generate_items, prepare_item
from benchmarks.splits.versions import read_traces
from benchmarks.traces import Trace
from benchmarks.tracks import DETECTION, EARLY_WARNING, REPAIR, Track

CAUSAL = "Causal suite"
CAUSAL_DEV_SEED = "dev"
GENERATED_TRACKS: tuple[Track, ...] = (DETECTION, EARLY_WARNING, REPAIR)
ROOM_FOR_REVIEWS = 50  # Items that can be excluded before a split shows less detail.
_MIXED_RUNS = "Generated runs of agent teams: half fail, and half are clean or recovered."
_FAILURES_TO_REPAIR = (
    "Generated failures of agent teams. Each patch is applied, and the team is executed again."
)


def choose_new_size(split: Split) -> int:
    """Keep a generated split's size, but give one that is just over the threshold its room."""
    count = split.upstream.item_count
    return (
        count if count < SMALL_SECRET_ITEMS else max(count, SMALL_SECRET_ITEMS + ROOM_FOR_REVIEWS)
    )


def import_causal(hidden_items: int, tasks: Path | None = None) -> Split:
    """The dev split is the failures of a dev suite, whose other runs are kept beside it."""
    origin = Origin(
        slug=CAUSAL_SLUG,
        title=CAUSAL,
        benchmark=CAUSAL,
        description="Generated runs of scripted agent teams. Each label is proven by replay: "
        "correcting that step, and no earlier one, turns the failure into success. The generator "
        "is open, so a method written for its wording can come close to 100%.",
        dev_readers=Split.Readers.PUBLIC,
    )
    seed = settings.CAUSAL_SEED
    hidden = list(generate(seed, hidden_items, split="hidden", tasks=tasks, failures_only=True))
    dev, successes = _generate_dev_suite(max(1, hidden_items // 5), tasks)
    card = {
        "seed": CAUSAL_DEV_SEED,
        "outcomes": Counter(trace.outcome for trace in dev + successes),
        "families": Counter(trace.scenario["family"] for trace in dev + successes),
        "teams": data_card(CAUSAL_DEV_SEED, runs=hidden_items // 5 + 1, tasks=tasks).model_dump(),
        "tasks": {name: counts.model_dump() for name, counts in census(tasks).items()},
    }
    with transaction.atomic():
        split = store_split(origin, hidden, dev)
        Split.objects.filter(hidden_twin=split).update(card=card)
        Success.objects.filter(split__hidden_twin=split).delete()
        lines = map(trace_line, successes)
        Success.objects.bulk_create(Success(split=split.dev_twin, line=line) for line in lines)
    return split


def _generate_dev_suite(count: int, tasks: Path | None) -> tuple[list[Trace], list[Trace]]:
    """Generate runs until `count` have failed. Give the failures, and the other runs."""
    failures, successes = [], []
    for trace in generate(CAUSAL_DEV_SEED, sys.maxsize, tasks=tasks):
        if trace.failed:
            failures.append(trace)
        else:
            successes.append(trace)
        if len(failures) == count:
            break
    return failures, successes


def import_causal_tracks(hidden_items: int, tasks: Path | None = None) -> None:
    """Make the other tracks' splits, or a new version of each."""
    for track in GENERATED_TRACKS:
        import_causal_track(track, hidden_items, tasks)


def import_causal_track(track: Track, hidden_items: int, tasks: Path | None = None) -> Split:
    """Make a track's split and its dev twin. A small causal split keeps them as small."""
    count = min(hidden_items, choose_new_size(Split.objects.get(slug=CAUSAL_SLUG)))
    contents = _FAILURES_TO_REPAIR if track is REPAIR else _MIXED_RUNS
    origin = Origin(
        slug=f"{CAUSAL_SLUG}-{track.name}",
        title=f"Causal {track.title.lower()}",
        benchmark=CAUSAL,
        description=f"{contents} The agents are scripted and the "
        "generator is open, so a method written for its wording can come close to 100%.",
        dev_readers=Split.Readers.PUBLIC,
        track=track.name,
    )
    hidden = generate_items(track, settings.CAUSAL_SEED, count, "hidden", tasks)
    return store_split(origin, hidden, _make_dev_items(track, max(1, count // 5), tasks))


def _make_dev_items(track: Track, count: int, tasks: Path | None) -> list[Trace]:
    """Generate a track's dev items, or keep those that teams already work with."""
    twin = Split.objects.filter(benchmark=CAUSAL, track=track.name, is_hidden=False).first()
    if twin is None:
        return generate_items(track, CAUSAL_DEV_SEED, count, "dev", tasks)
    if twin.version.track is track:
        return list(read_traces(twin.upstream))  # Storing these again changes nothing.
    return [prepare_item(track, trace) for trace in read_traces(twin.version)]
