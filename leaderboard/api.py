"""The boards as JSON."""

from typing import Any

from django.conf import settings
from django.http import HttpResponse
from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_view
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from leaderboard.documents import BoardDocument
from leaderboard.reading import find_publication, published_boards
from submissions.api.base import respond


class BoardLink(BaseModel):
    track: str
    split: str
    setting: str
    url: str


class BoardList(BaseModel):
    boards: list[BoardLink]


class PublicView(APIView):
    authentication_classes = ()
    permission_classes = ()


class BoardsView(PublicView):
    @extend_schema(operation_id="boards_list", responses=BoardList)
    def get(self, request: Request) -> Response:
        """One board for each hidden split and setting."""
        links = []
        for board in published_boards():
            name = {"track": board.split.track, "split": board.split.slug, "setting": board.setting}
            url = settings.SITE_URL + reverse("api-board", kwargs=name)
            links.append(BoardLink(**name, url=url))
        return respond(BoardList(boards=links))


class BoardView(PublicView):
    @extend_schema(responses=BoardDocument)
    def get(self, request: Request, **which: Any) -> HttpResponse:
        """The ranked entries and the baselines, with 95% intervals."""
        body = find_publication(**which).body
        return HttpResponse(body, content_type="application/json")


@extend_schema_view(
    get=extend_schema(operation_id="boards_version", summary="On an earlier version")
)
class VersionView(BoardView):
    pass


@extend_schema_view(get=extend_schema(operation_id="boards_upstream", summary="Unaudited"))
class UpstreamView(BoardView):
    pass
