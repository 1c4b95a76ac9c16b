"""Every refusal of the API is a JSON object whose `detail` is one readable sentence."""

from collections.abc import Iterator
from typing import Any

from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from benchmarks.errors import InputError
from submissions.quotas import QuotaSpent
from submissions.uploads import WrongOffset


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, WrongOffset):
        return Response({"detail": str(error), "received": error.received}, status=409)
    if isinstance(error, InputError):
        return Response(
            {"detail": str(error)}, status=403 if isinstance(error, QuotaSpent) else 400
        )
    if isinstance(error, ValidationError):
        detail = " ".join(_sentences(error.detail, ""))
        return Response({"detail": detail, "fields": error.detail}, status=400)
    if isinstance(error, RecursionError):
        return Response({"detail": "The JSON is nested too deeply."}, status=400)
    return exception_handler(error, context)


def _sentences(detail: object, field: str) -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _sentences(inner, f"{field}.{name}".lstrip("."))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _sentences(inner, field)
    else:
        yield f"{field}: {detail}" if field else str(detail)
