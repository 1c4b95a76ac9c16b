"""The public pages."""

from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from benchmarks.tracks import Setting
from leaderboard.documents import BoardDocument
from leaderboard.models import Board
from leaderboard.reading import find_publication, published_boards


def _overview(boards: QuerySet[Board]) -> list[tuple[Board, BoardDocument]]:
    return [
        (board, BoardDocument.model_validate_json(board.current.body))
        for board in boards.select_related("current").order_by("setting", "split_id")
        if board.current
    ]


def home(request: HttpRequest) -> HttpResponse:
    context = {"boards": _overview(published_boards()), "site_url": settings.SITE_URL}
    return render(request, "boards/home.html", context)


def health(request: HttpRequest) -> HttpResponse:
    boards = _overview(published_boards().filter(setting=Setting.WITHOUT_ANSWER))
    return render(request, "boards/health.html", {"boards": boards})


def board(request: HttpRequest, **which: Any) -> HttpResponse:
    publication = find_publication(**which)
    document = BoardDocument.model_validate_json(publication.body)
    context = {
        "board": document,
        "totals": [scope for scope in ("subset", "benchmark") if scope in document.scopes],
        "publication": publication,
        "is_superseded": publication.pk != publication.board.current_id,
        "boards": list(published_boards()),
    }
    return render(request, "boards/board.html", context)


def entry(request: HttpRequest, track: str, split: str, setting: str, pk: int) -> HttpResponse:
    publication = find_publication(track, split, setting)
    document = BoardDocument.model_validate_json(publication.body)
    if (found := next((e for e in document.entries if e.submission == pk), None)) is None:
        raise Http404
    context = {"board": document, "entry": found, "home": publication.board}
    scored = {key for result in found.results.values() for key in result.metrics}
    context["metrics"] = [(key, title) for key, title in document.metrics.items() if key in scored]
    context["manifest"] = found.manifest.model_dump_json(indent=2)
    return render(request, "boards/entry.html", context)
