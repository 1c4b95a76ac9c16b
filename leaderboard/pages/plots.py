"""A board's page of plots."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from benchmarks.splits.scripted import CAUSAL
from leaderboard.boards.documents import BoardDocument
from leaderboard.boards.lookup import (
    current_documents,
    find_publication,
    published_boards,
    read_document,
)
from leaderboard.plots.charts import Chart
from leaderboard.plots.costs import cost_chart
from leaderboard.plots.history import history_charts
from leaderboard.plots.transfer import transfer_chart
from submissions.models.counters import downloads_by_day


def plots(request: HttpRequest, track: str, split: str, setting: str) -> HttpResponse:
    publication = find_publication(track, split, setting, reader=request.user)
    board, twin = read_document(publication), publication.board.split.dev_twin
    downloads = downloads_by_day(twin) if twin else None
    boards = published_boards(request.user).filter(split__track=track, setting=setting)
    alike = current_documents(boards)
    sources = [publication, *(each.current for each, _ in alike if each.current)]
    context = {
        "board": board,
        "home": publication.board,
        # These two have a row for each entry, so they are made only when the cache lacks them.
        "sources": [(each.pk, each.created_at) for each in sources],
        "cost": lambda: cost_chart(board),
        "make_transfers": lambda: _transfer_charts([document for _, document in alike], split),
        "history": history_charts(board, downloads, timezone.now().date()),
    }
    return render(request, "plots/plots.html", context)


def _transfer_charts(boards: list[BoardDocument], first: str) -> list[Chart]:
    """One for each board of real traces, beginning with that of the split `first`."""
    boards = sorted(boards, key=lambda each: each.split.slug != first)
    scripted = next((each for each in boards if each.split.benchmark == CAUSAL), None)
    real = [each for each in boards if each.split.kind == "real"]
    return [transfer_chart(scripted, each) for each in real] if scripted else []
