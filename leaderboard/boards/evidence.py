"""What anyone needs to check a result for themselves: its bundle, and the method's image."""

from collections.abc import Iterator

from django.db.models import QuerySet
from django.http import FileResponse, Http404, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from leaderboard.boards.documents import Entry
from leaderboard.boards.lookup import current_documents, published_boards
from leaderboard.models import Board
from submissions.api.base import DownloadView, json_lines
from submissions.blobs import open_parts
from submissions.models import Run, Submission, User
from submissions.runs.recordings import write_bundle_lines
from submissions.runs.reruns import RERUNNABLE
from submissions.status.visibility import readable_runs, visible_submissions


def _shared_entries(boards: QuerySet[Board]) -> Iterator[Entry]:
    for _, document in current_documents(boards):
        yield from (entry for entry in document.entries if entry.is_shared)


class BundleView(DownloadView):
    @extend_schema(responses={(200, "application/jsonl"): OpenApiTypes.STR})
    def get(self, request: Request, id: int) -> StreamingHttpResponse:
        """A run's manifest, traces, predictions and model calls, for `blameboard verify`.

        A dev run's is for its team and, once published and shared, for whoever may read the split.
        A hidden run's is for maintainers.
        """
        user, run = request.user, Run.objects.filter(RERUNNABLE, pk=id).first()
        if run is None:
            raise Http404  # In the same words as below, or they would tell when a run finished.
        if not (isinstance(user, User) and readable_runs(user).filter(pk=id).exists()):
            boards = published_boards(user).filter(split__dev_twin=run.version.split)
            if not any(entry.dev_run == id for entry in _shared_entries(boards)):
                raise Http404
            if not run.version.split.is_readable_by(user):
                self.permission_denied(request)
        return json_lines(write_bundle_lines(run), f"run-{id}.jsonl")


class ImageView(DownloadView):
    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, id: int) -> FileResponse:
        """The method's image archive: for its team and, once published and shared, for anyone."""
        user, submission = request.user, get_object_or_404(Submission, pk=id)
        is_own = isinstance(user, User) and visible_submissions(user).filter(pk=id).exists()
        shared = (entry.submission for entry in _shared_entries(published_boards(user)))
        if submission.image is None or not (is_own or id in shared):
            raise Http404
        archive = open_parts(submission.image.parts)
        return FileResponse(archive, as_attachment=True, filename=f"submission-{id}.tar")
