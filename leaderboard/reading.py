"""Finding what was published."""

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from leaderboard.documents import BoardDocument
from leaderboard.models import Board, Publication


def published_boards(*, upstream: bool = False) -> QuerySet[Board]:
    return Board.objects.filter(current__isnull=False, is_upstream=upstream).select_related("split")


def find_publication(
    track: str, split: str, setting: str, version: int | None = None, upstream: bool = False
) -> Publication:
    """The current one, or the last that was made on this version of the split."""
    boards = published_boards(upstream=upstream).select_related("current")
    board = get_object_or_404(boards, split__track=track, split__slug=split, setting=setting)
    on_version = board.publications.filter(version__number=version or 0).order_by("pk")
    if (publication := board.current if version is None else on_version.last()) is None:
        raise Http404
    if publication.pk != board.current_id:
        # Its judge may have failed a calibration since. The stored row stays as it was.
        document = BoardDocument.model_validate_json(publication.body)
        entries = [entry.model_copy(update={"judged": None}) for entry in document.entries]
        publication.body = document.model_copy(
            update={"judging": None, "entries": entries}
        ).model_dump_json()
    return publication
