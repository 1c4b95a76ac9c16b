"""Storing traces as a split version, and reading them back."""

import json
from collections.abc import Iterable, Iterator, Sequence
from random import SystemRandom
from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction

from benchmarks.errors import InputError
from benchmarks.formats.text import MEGABYTE
from benchmarks.hashing import JsonObject
from benchmarks.models import Item, Probe, Split, SplitVersion, TraceInput, TraceTruth
from benchmarks.splits.drafts import Draft, Packed, digest_drafts, draft_items
from benchmarks.splits.kinds import combine_kinds
from benchmarks.splits.memorisation_probes import ProbeKind, spread_over_steps
from benchmarks.traces import Trace, Truth
from benchmarks.tracks import TRACKS

# In one write. Other writers wait meanwhile, and SQLite keeps each statement's last values.
BATCH_CHARACTERS = MEGABYTE // 4


class Kept(NamedTuple):
    name: str
    input_id: str
    truth_id: str


def add_version(split: Split, traces: Iterable[Trace], *, review: str = "") -> SplitVersion:
    """Make `traces` the split's current version. `review` is a reviewed one's release notes."""
    probe_key = settings.SPLIT_KEY if split.is_hidden and split.labels_are_public else ""
    drafts = draft_items(traces, TRACKS[split.track], probe_key=probe_key)
    store_contents(drafts, with_probes=split.is_hidden)
    return add_drafted_version(split, drafts, review=review)


def store_contents(drafts: Sequence[Draft], *, with_probes: bool) -> None:
    """Store inputs and truths, a batch at a time. Nothing reads one until an item names it."""
    _store_in_batches(TraceInput, (draft.input for draft in drafts))
    _store_in_batches(TraceTruth, (draft.truth for draft in drafts))
    if with_probes:
        _store_in_batches(TraceInput, (probe.input for d in drafts for probe in d.probes))


def keep_traces(traces: Iterable[Trace]) -> list[Kept]:
    """Store traces that are in no split yet."""
    packed = [(t.id, Packed.pack(t.input()), Packed.pack(t.truth())) for t in traces]
    _store_in_batches(TraceInput, (input for _, input, _ in packed))
    _store_in_batches(TraceTruth, (truth for _, _, truth in packed))
    return [Kept(name, input.digest, truth.digest) for name, input, truth in packed]


def fetch_trace(name: str, input_id: str, truth_id: str) -> Trace:
    input, truth = TraceInput.objects.get(pk=input_id), TraceTruth.objects.get(pk=truth_id)
    return Trace.join(name, json.loads(input.body), json.loads(truth.body))


def _store_in_batches(model: type[TraceInput | TraceTruth], contents: Iterable[Packed]) -> None:
    batch: list[Any] = []
    size = 0
    for content in contents:
        batch.append(model(digest=content.digest, body=content.unpack()))
        size += len(batch[-1].body)
        if size >= BATCH_CHARACTERS:
            model.objects.bulk_create(batch, batch_size=200, ignore_conflicts=True)
            batch, size = [], 0
    model.objects.bulk_create(batch, batch_size=200, ignore_conflicts=True)


@transaction.atomic
def add_drafted_version(split: Split, drafts: Sequence[Draft], *, review: str = "") -> SplitVersion:
    """Make drafts whose contents are stored the split's current version.

    Importing what was last imported changes nothing, and so undoes no review.
    """
    if not drafts:
        raise InputError(f"There are too few traces: {split.title} would have none.")
    content = digest_drafts(drafts)
    latest = Split.objects.select_for_update().get(pk=split.pk).current
    track = latest.track if latest and review else TRACKS[split.track]
    if latest and not review and latest.track is track and split.upstream.digest == content:
        return latest
    split.current = version = SplitVersion.objects.create(
        split=split,
        number=latest.number + 1 if latest else 1,
        digest=content,
        item_count=len(drafts),
        track_version=track.version,
        notes=review,
    )
    _add_items(version, drafts)
    if split.is_hidden:
        _add_probes(version, drafts)
    split.kind = combine_kinds(draft.kind for draft in drafts)
    split.played_by = ", ".join(sorted({draft.player for draft in drafts if draft.player}))
    split.save(update_fields=["current", "kind", "played_by"])
    return version


def _add_items(version: SplitVersion, drafts: Sequence[Draft]) -> None:
    items = (
        Item(
            version=version,
            position=position,
            name=draft.name,
            group=draft.group,
            facets=draft.facets,
            input_id=draft.input.digest,
            truth_id=draft.truth.digest,
        )
        for position, draft in enumerate(drafts)
    )
    Item.objects.bulk_create(items, batch_size=500)


def _add_probes(version: SplitVersion, drafts: Sequence[Draft]) -> None:
    probes = []
    for draft in drafts:
        for probe in draft.probes:
            keys = {"original_id": draft.input.digest, "input_id": probe.input.digest}
            probes.append(Probe(version=version, kind=probe.kind, step=probe.step, **keys))
    Probe.objects.bulk_create(probes, batch_size=500)


def draw_probes(version: SplitVersion) -> list[str]:
    """The inputs of one run's probes."""
    of_kinds = (version.probes.filter(kind=kind).values_list("input", "step") for kind in ProbeKind)
    return [key for probes in of_kinds for key in spread_over_steps(list(probes), SystemRandom())]


def read_traces(version: SplitVersion) -> Iterator[Trace]:
    for item in version.items.select_related("input", "truth").iterator(chunk_size=50):
        yield item.trace()


def read_truths(version: SplitVersion) -> list[Truth]:
    bodies = version.items.values_list("truth__body", flat=True)
    return [Truth.parse(body) for body in bodies.iterator(chunk_size=500)]


def read_inputs(version: SplitVersion) -> Iterator[JsonObject]:
    for body in version.items.values_list("input__body", flat=True).iterator(chunk_size=50):
        yield json.loads(body)


def read_groups(version: SplitVersion) -> list[str]:
    return list(version.items.values_list("group", flat=True))
