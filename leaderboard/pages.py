"""The public pages."""

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from leaderboard.documents import BoardDocument
from leaderboard.reading import current_publication, published_boards


def home(request: HttpRequest) -> HttpResponse:
    boards = [
        (board, BoardDocument.model_validate_json(board.current.body))
        for board in published_boards().select_related("current").order_by("setting", "split_id")
        if board.current
    ]
    return render(request, "boards/home.html", {"boards": boards, "site_url": settings.SITE_URL})


def board(request: HttpRequest, track: str, split: str, setting: str) -> HttpResponse:
    publication = current_publication(track, split, setting)
    document = BoardDocument.model_validate_json(publication.body)
    context = {
        "board": document,
        "totals": [scope for scope in ("subset", "benchmark") if scope in document.scopes],
        "publication": publication,
        "boards": list(published_boards()),
    }
    return render(request, "boards/board.html", context)


def entry(request: HttpRequest, track: str, split: str, setting: str, pk: int) -> HttpResponse:
    publication = current_publication(track, split, setting)
    document = BoardDocument.model_validate_json(publication.body)
    if (found := next((e for e in document.entries if e.submission == pk), None)) is None:
        raise Http404
    context = {"board": document, "entry": found, "home": publication.board}
    scored = {key for result in found.results.values() for key in result.metrics}
    context["metrics"] = [(key, title) for key, title in document.metrics.items() if key in scored]
    context["manifest"] = found.manifest.model_dump_json(indent=2)
    return render(request, "boards/entry.html", context)
