"""The splits, and the traces of those that the caller may read."""

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from benchmarks.formats.jsonl import trace_line
from benchmarks.models import Split
from benchmarks.versions import traces_of
from submissions.api.base import DownloadView, json_lines, respond
from submissions.descriptions import SplitDescription, describe_split


class SplitList(BaseModel):
    splits: list[SplitDescription]


class SplitsView(APIView):
    permission_classes = ()

    @extend_schema(responses=SplitList)
    def get(self, request: Request) -> Response:
        """Every split, at its current version."""
        splits = Split.objects.select_related("current__split")
        return respond(SplitList(splits=[describe_split(split.version) for split in splits]))


class TracesView(DownloadView):
    @extend_schema(responses={(200, "application/jsonl"): OpenApiTypes.STR})
    def get(self, request: Request, slug: str) -> StreamingHttpResponse:
        """A split's labelled traces, as JSON Lines. Its `readers` says who may have them."""
        split = get_object_or_404(Split, slug=slug)
        if not split.is_readable_by(request.user):
            self.permission_denied(request, "Only maintainers can read a hidden split.")
        return json_lines(map(trace_line, traces_of(split.version)), f"{split.slug}.jsonl")
