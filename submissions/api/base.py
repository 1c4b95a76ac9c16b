"""What the API's views share."""

from pydantic import BaseModel
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from submissions.models import Team, User


def user_of(request: Request) -> User:
    assert isinstance(request.user, User)
    return request.user


def team_of(request: Request) -> Team:
    if (team := user_of(request).team) is None:
        raise PermissionDenied(
            f"Start or join a team first: {request.build_absolute_uri('/team/')}"
        )
    return team


def respond(document: BaseModel, status: int = 200) -> Response:
    return Response(document.model_dump(mode="json"), status=status)
