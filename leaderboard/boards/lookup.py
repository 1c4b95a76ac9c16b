"""Finding what was published, as far as a reader may know of it."""

from datetime import datetime
from functools import lru_cache

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from benchmarks.tracks import Setting
from leaderboard.boards.documents import BoardDocument
from leaderboard.boards.storage import Unpacked, unpack
from leaderboard.models import Board, Publication
from submissions.audiences import Reader, visible_splits

KEPT_RECORDS = 2  # In each process, beside the live boards.
_LARGE = ("live", "made_from")

_live: dict[int, tuple[object, BoardDocument]] = {}  # By board, after what it was read at.


def published_boards(reader: Reader = None, *, upstream: bool = False) -> QuerySet[Board]:
    boards = Board.objects.filter(current__isnull=False, is_upstream=upstream)
    boards = boards.filter(split__in=visible_splits(reader)).select_related("split", "current")
    return boards.defer("current__body", "split__card", *_LARGE)


def find_publication(
    track: str,
    split: str,
    setting: str,
    version: int | None = None,
    upstream: bool = False,
    reader: Reader = None,
) -> Publication:
    """Find the current one, or the last that was made on an earlier version of the split."""
    boards = published_boards(reader, upstream=upstream)
    board = get_object_or_404(boards, split__track=track, split__slug=split, setting=setting)
    publication = board.current
    if publication and version is not None and publication.version.number != version:
        publication = board.publications.filter(version__number=version).defer("body").last()
    if publication is None:
        raise Http404
    publication.board = board
    return publication


def find_record(pk: int, reader: Reader = None) -> Publication:
    publications = Publication.objects.filter(board__split__in=visible_splits(reader))
    publications = publications.select_related("board__split")
    return get_object_or_404(publications.defer("body", *(f"board__{n}" for n in _LARGE)), pk=pk)


def read_document(publication: Publication) -> BoardDocument:
    """Read a publication, with the live marks if it is current. Shared, so not to be changed."""
    if publication.pk != publication.board.current_id:
        return read_record(publication)
    return _read_kept(publication.board, publication)


def read_record(publication: Publication) -> BoardDocument:
    """Read a publication as it was made."""
    return _read_record(publication.pk, publication.created_at)


def read_live(board_id: int) -> Unpacked:
    """Read a published board anew. After an upgrade it has only its publication, at first."""
    live, body = Board.objects.values_list("live", "current__body").get(pk=board_id)
    return unpack(live or body)


def current_documents(boards: QuerySet[Board]) -> list[tuple[Board, BoardDocument]]:
    return [(board, _read_kept(board, board.current)) for board in boards if board.current]


def plain_boards(reader: Reader = None) -> list[tuple[Board, BoardDocument]]:
    return current_documents(published_boards(reader).filter(setting=Setting.WITHOUT_ANSWER))


def _read_kept(board: Board, current: Publication) -> BoardDocument:
    moment = board.stamp, current.created_at
    kept = _live.get(board.pk)
    if kept is None or kept[0] != moment:
        kept = _live[board.pk] = moment, read_live(board.pk).document
    return kept[1]


@lru_cache(maxsize=KEPT_RECORDS)
def _read_record(pk: int, created_at: datetime) -> BoardDocument:
    """The time is in the key, as a restored database may give a number out again."""
    document = unpack(Publication.objects.values_list("body", flat=True).get(pk=pk)).document
    document.judging = None  # The first release stored judged scores, which do not hold for good.
    for entry in document.entries:
        entry.judged = None
    return document
