"""Refuses an oversized request before any of it is read or spooled to disk."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from submissions.refusals import refusal

View = TypeVar("View", bound=Callable[..., Any])

SMALL_BODY_BYTES = 1_000_000


def body_limit(limit: Callable[[HttpRequest], int]) -> Callable[[View], View]:
    """Let a view take this many bytes more than an ordinary form."""

    def mark(view: View) -> View:
        view.body_limit = limit  # type: ignore[attr-defined]
        return view

    return mark


def member_upload(request: HttpRequest) -> int:
    return settings.MAX_UPLOAD_BYTES if getattr(request.user, "team_id", None) else 0


def content_length(request: HttpRequest) -> int:
    """Read as Django reads it, so that no spelling gets a body past the limit."""
    try:
        return min(int(request.META.get("CONTENT_LENGTH") or 0), sys.maxsize)
    except ValueError:
        return 0


class BodyLimitMiddleware(MiddlewareMixin):
    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], *_: Any
    ) -> HttpResponse | None:
        if (length := content_length(request)) <= SMALL_BODY_BYTES:
            return None
        extra = view.body_limit(request) if hasattr(view, "body_limit") else 0
        if length <= SMALL_BODY_BYTES + extra:
            return None
        detail = (
            f"The request has {length / 10**6:,.1f} MB, and the limit here is "
            f"{(extra or SMALL_BODY_BYTES) / 10**6:,.0f} MB."
        )
        return refusal(request, 413, "Too large", detail)
