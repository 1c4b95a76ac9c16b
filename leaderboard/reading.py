"""Finding what was published."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from leaderboard.models import Board, Publication


def published_boards() -> QuerySet[Board]:
    return Board.objects.filter(current__isnull=False).select_related("split")


def current_publication(track: str, split: str, setting: str) -> Publication:
    boards = published_boards().select_related("current")
    board = get_object_or_404(boards, split__track=track, split__slug=split, setting=setting)
    assert board.current is not None
    return board.current
