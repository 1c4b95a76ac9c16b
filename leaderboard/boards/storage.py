"""How a board's document is stored: its head and each entry's place, with the entries shared.

Format 1 is a whole `BoardDocument`, as the first release stored it.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel

from benchmarks.hashing import digest_text
from judges.scores import JudgedScore
from leaderboard.boards.documents import BoardDocument, BoardHead, Entry
from leaderboard.models import SharedEntry
from submissions.runs.reruns import Reproduction

IN_ONE_QUERY = 500


class Place(NamedTuple):
    """The fields of an entry that change while its results stay. It is stored as a list."""

    shared: int  # The SharedEntry that has the rest.
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    beats_constant: bool | None = None
    trails_constant: bool | None = None
    # The live marks. A change to these makes no publication.
    reproduction: Reproduction = Reproduction()
    is_shared: bool = False
    judged: JudgedScore | None = None


_UNPLACED = Place._field_defaults


class StoredBoard(BaseModel):
    format: Literal[2] = 2
    head: BoardHead
    places: list[Place]

    def without_judging(self) -> "StoredBoard":
        """Keep what holds for good. A judge may fail a later calibration."""
        return StoredBoard(
            head=self.head.model_copy(update={"judging": None}),
            places=[place._replace(judged=None) for place in self.places],
        )

    def digest_substance(self) -> str:
        """Digest all that a publication is made for."""
        bare = self.without_judging()
        bare.places = [
            p._replace(reproduction=Reproduction(), is_shared=False) for p in bare.places
        ]
        return digest_text(bare.model_dump_json())


class Unpacked(NamedTuple):
    document: BoardDocument
    stored_as: dict[int, int]  # Each submission's SharedEntry. Format 1 has none.


class _Format(BaseModel):
    format: int = 1


def pack(document: BoardDocument, stored_as: Mapping[int, int]) -> StoredBoard:
    """Store the entries that no publication has had yet.

    `stored_as` gives the SharedEntry of each submission whose entry is known to be unchanged.
    """
    others = [entry for entry in document.entries if entry.submission not in stored_as]
    shared = {**stored_as, **_share(others)}
    places = [
        Place(shared[entry.submission], *(getattr(entry, name) for name in _UNPLACED))
        for entry in document.entries
    ]
    head = {name: getattr(document, name) for name in BoardHead.model_fields}
    return StoredBoard(head=BoardHead(**head), places=places)


def unpack(body: str) -> Unpacked:
    if _Format.model_validate_json(body).format == 1:
        return Unpacked(BoardDocument.model_validate_json(body), {})
    stored = StoredBoard.model_validate_json(body)
    shared = SharedEntry.objects.filter(pk__in=[place.shared for place in stored.places])
    bodies = dict(shared.values_list("pk", "body"))
    entries, stored_as = [], {}
    for place in stored.places:
        entry = Entry.model_validate_json(bodies[place.shared])
        entries.append(entry.model_copy(update={name: getattr(place, name) for name in _UNPLACED}))
        stored_as[entry.submission] = place.shared
    return Unpacked(BoardDocument(**vars(stored.head), entries=entries), stored_as)


def _share(entries: Sequence[Entry]) -> dict[int, int]:
    bodies = [entry.model_copy(update=_UNPLACED).model_dump_json() for entry in entries]
    digests = list(map(digest_text, bodies))
    ids = _find_ids(digests)
    new = {key: body for key, body in zip(digests, bodies, strict=True) if key not in ids}
    rows = [SharedEntry(digest=key, body=body) for key, body in new.items()]
    SharedEntry.objects.bulk_create(rows, ignore_conflicts=True)
    ids |= _find_ids(list(new))
    return {entry.submission: ids[key] for entry, key in zip(entries, digests, strict=True)}


def _find_ids(digests: Sequence[str]) -> dict[str, int]:
    ids: dict[str, int] = {}
    for start in range(0, len(digests), IN_ONE_QUERY):
        found = SharedEntry.objects.filter(digest__in=digests[start : start + IN_ONE_QUERY])
        ids.update(found.values_list("digest", "pk"))
    return ids
