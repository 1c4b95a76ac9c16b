"""Saving a hidden split with its dev twin, wherever their traces come from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db import transaction

from benchmarks.errors import InputError
from benchmarks.models import Split
from benchmarks.splits.drafts import Draft, draft_items
from benchmarks.splits.versions import add_drafted_version, store_contents
from benchmarks.traces import Trace
from benchmarks.tracks import ATTRIBUTION, TRACKS


@dataclass(frozen=True)
class Origin:
    """What a hidden split and its dev twin have in common."""

    slug: str
    title: str
    benchmark: str
    description: str
    dev_readers: str = Split.Readers.SIGNED_IN
    labels_are_public: bool = False
    track: str = ATTRIBUTION.name
    is_private: bool = False


@dataclass(frozen=True)
class Sides:
    """The items of a hidden split and of its dev twin, if it has one."""

    origin: Origin
    hidden: Sequence[Draft]
    dev: Sequence[Draft] | None


def store_split(origin: Origin, hidden: Iterable[Trace], dev: Iterable[Trace] | None) -> Split:
    """Store a split and its dev twin from traces that are divided already."""
    track = TRACKS[origin.track]
    dev_drafts = None if dev is None else draft_items(dev, track)
    return store_sides([Sides(origin, draft_items(hidden, track), dev_drafts)])[0]


def store_sides(divided: Sequence[Sides]) -> list[Split]:
    """Store the traces first, so that the one transaction has only the items' short rows."""
    for sides in divided:
        _refuse_shared_traces(sides)
    for sides in divided:
        store_contents(sides.hidden, with_probes=True)
        store_contents(sides.dev or (), with_probes=False)
    with transaction.atomic():
        return [_save_split(sides) for sides in divided]


def _save_split(sides: Sides) -> Split:
    _refuse_shared_traces(sides)  # Again, as another import may have finished meanwhile.
    origin, hidden, dev = sides.origin, sides.hidden, sides.dev
    shared = {
        "benchmark": origin.benchmark,
        "labels_are_public": origin.labels_are_public,
        "track": origin.track,
        "is_private": origin.is_private,
    }
    if origin.description:
        shared["description"] = origin.description
    twin = None
    if dev is not None:
        own = {"title": f"{origin.title} (dev)", "is_hidden": False, "readers": origin.dev_readers}
        twin, _ = Split.objects.update_or_create(slug=f"{origin.slug}-dev", defaults=shared | own)
        add_drafted_version(twin, dev)
    own = {"title": origin.title, "is_hidden": True, "readers": Split.Readers.MAINTAINERS}
    defaults = {**shared, **own, "dev_twin": twin}
    split, _ = Split.objects.update_or_create(slug=origin.slug, defaults=defaults)
    add_drafted_version(split, hidden)
    return split


def _refuse_shared_traces(sides: Sides) -> None:
    """Refuse a secret trace that another split has too, whose quota would add tries at it."""
    if sides.origin.labels_are_public:
        return
    secret = Split.objects.filter(is_hidden=True, labels_are_public=False)
    for other in secret.exclude(slug=sides.origin.slug):
        inputs = set(other.version.items.values_list("input", flat=True))
        if shared := [draft.name for draft in sides.hidden if draft.input.digest in inputs]:
            raise InputError(
                f"{len(shared)} of the traces, such as {shared[0]!r}, are in the hidden "
                f"split {other.title!r} too, so teams would get twice the tries at their labels. "
                "Take those traces out, or give that split's name to make a new version of it."
            )
