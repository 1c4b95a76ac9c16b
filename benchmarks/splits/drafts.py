"""Traces made ready to store: checked, digested and packed, before any lock is taken."""

import json
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from random import Random
from typing import Self

from benchmarks.errors import InputError
from benchmarks.hashing import JsonObject, digest, keyed_digest
from benchmarks.scoring.breakdowns import read_facets
from benchmarks.splits.kinds import Kind, name_player, tell_kind
from benchmarks.splits.memorisation_probes import ProbeKind, make_probe
from benchmarks.traces import Trace
from benchmarks.tracks import ATTRIBUTION, Track

MAX_ID_LENGTH = 200


@dataclass(frozen=True, slots=True)
class Packed:
    """JSON under its digest, compressed so that a large import fits in memory."""

    digest: str
    data: bytes

    @classmethod
    def pack(cls, value: JsonObject) -> Self:
        text = json.dumps(value, separators=(",", ":"), allow_nan=False)
        return cls(digest(value), zlib.compress(text.encode(), level=1))

    def unpack(self) -> str:
        return zlib.decompress(self.data).decode()


@dataclass(frozen=True, slots=True)
class ProbeDraft:
    kind: ProbeKind
    input: Packed
    step: int  # Where the labelled step is in the probe.


@dataclass(frozen=True, slots=True)
class Draft:
    """An item that is in no version yet."""

    name: str
    group: str
    source: str | None
    facets: dict[str, str]
    kind: Kind
    player: str  # The model that played it, if one did.
    input: Packed  # As the track selects it.
    truth: Packed
    plain_input_digest: str  # Of `Trace.input()`, which a version's digest is made of.
    probes: tuple[ProbeDraft, ...]

    def question_group(self) -> str:
        return self.group


def draft_items(traces: Iterable[Trace], track: Track, *, probe_key: str = "") -> list[Draft]:
    """Draft each trace as it passes, and refuse a set that cannot be a split.

    `probe_key` asks for memorisation probes, and keeps anyone from working them out.
    """
    drafts, unlabelled = [], []
    for trace in traces:
        if track.can_score(trace):
            drafts.append(_draft(trace, track, probe_key))
        else:
            unlabelled.append(trace.id)
    if unlabelled:
        raise InputError(
            f"{len(unlabelled)} of the traces have no label, such as {unlabelled[0]!r}. "
            "A split needs a label on each: take those traces out, or have people label them "
            "under Manage, Labelling."
        )
    check_names(Counter(draft.name for draft in drafts))
    return drafts


def digest_drafts(drafts: Iterable[Draft]) -> str:
    """Give what `traces_digest` gives for their traces."""
    return digest(sorted((d.name, d.plain_input_digest, d.truth.digest) for d in drafts))


def _draft(trace: Trace, track: Track, probe_key: str) -> Draft:
    plain, selected = trace.input(), track.select_input(trace)
    packed = Packed.pack(selected)
    has_probes = probe_key and track is ATTRIBUTION
    return Draft(
        name=trace.id,
        group=trace.question_group(),
        source=trace.source,
        facets=read_facets(trace),
        kind=tell_kind([trace]),
        player=name_player(trace),
        input=packed,
        truth=Packed.pack(trace.truth()),
        plain_input_digest=packed.digest if plain == selected else digest(plain),
        probes=_draft_probes(trace, packed.digest, probe_key) if has_probes else (),
    )


def _draft_probes(trace: Trace, input_digest: str, key: str) -> tuple[ProbeDraft, ...]:
    if trace.labelled_step is None:
        return ()
    probes = []
    for kind in ProbeKind:
        made = make_probe(kind, trace, Random(keyed_digest(key, [kind, input_digest])))
        assert made.label is not None
        probes.append(ProbeDraft(kind, Packed.pack(made.input()), made.label.step))
    return tuple(probes)


def check_names(names: Counter[str]) -> None:
    for name, count in names.items():
        if count > 1:
            raise InputError(
                f"{count} traces have the id {name[:60]!r}. Give each an id of its own."
            )
        if len(name) > MAX_ID_LENGTH or not name.isprintable():
            raise InputError(
                f"The trace id {name[:60]!r} must be printable text "
                f"of at most {MAX_ID_LENGTH} characters."
            )
