"""Submitting, following and publishing."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from benchmarks.errors import InputError
from benchmarks.tracks import TRACKS, Setting
from submissions.api.base import get_team, get_user, respond, validate
from submissions.descriptions import METHOD_FIELDS
from submissions.intake import submitting
from submissions.intake.options import MAX_SEED, read_options
from submissions.models import Submission
from submissions.models.runs import RunLog
from submissions.models.submissions import NAME_LENGTH, WEB_LINK
from submissions.status.items import ItemStatus, describe_items
from submissions.status.status import SubmissionStatus, describe_submission
from submissions.status.visibility import readable_runs, visible_submissions
from submissions.web import rate_limits

PAGE_SIZE = 25


class MethodSerializer(serializers.ModelSerializer[Submission]):
    name = serializers.CharField(max_length=NAME_LENGTH)

    class Meta:
        model = Submission
        fields = METHOD_FIELDS
        # The framework leaves the model's link validators out, and its own allows ftp.
        extra_kwargs = {
            "training_data": {"required": False},
            "paper_url": {"validators": [WEB_LINK]},
            "code_url": {"validators": [WEB_LINK]},
        }


class OptionsSerializer(serializers.Serializer[Any]):
    method = MethodSerializer(help_text="Fields left out are as last given under this name.")
    resource_class = serializers.CharField(required=False)
    tasks = serializers.ListField(
        child=serializers.ChoiceField([track.task for track in TRACKS.values()]),
        required=False,
        help_text="What the method does. Default: the named splits' tasks, or attribute.",
    )
    splits = serializers.ListField(child=serializers.CharField(), required=False, max_length=100)
    settings = serializers.ListField(
        child=serializers.ChoiceField([each.value for each in Setting]), required=False
    )
    models = serializers.DictField(
        child=serializers.CharField(),
        required=False,
        help_text='Name in the code → registered model. "*" stands for every other name.',
    )
    seed = serializers.IntegerField(min_value=0, max_value=MAX_SEED, default=0)
    dev_only = serializers.BooleanField(default=False, help_text="Uses no quota.")
    is_public = serializers.BooleanField(default=False)
    is_shared = serializers.BooleanField(
        default=False, help_text="Once public, others may download its image and dev bundles."
    )
    follows_splits = serializers.BooleanField(
        default=True, help_text="While it is public, maintainers may run it on new splits."
    )


class AddedSplitsSerializer(serializers.Serializer[Any]):
    splits = serializers.ListField(child=serializers.CharField(), min_length=1, max_length=100)
    settings = serializers.ListField(
        child=serializers.ChoiceField([each.value for each in Setting]),
        default=list,
        help_text="Default: those that it has been run in.",
    )


class SubmitSerializer(OptionsSerializer):
    upload = serializers.UUIDField()


class VisibilitySerializer(serializers.Serializer[Any]):
    is_public = serializers.BooleanField(required=False)
    is_shared = serializers.BooleanField(required=False)
    follows_splits = serializers.BooleanField(required=False)


class PageSerializer(serializers.Serializer[Any]):
    page = serializers.IntegerField(min_value=1, max_value=10**6, default=1)


class LogSerializer(serializers.Serializer[Any]):
    after = serializers.IntegerField(min_value=0, default=0, help_text="The last answer's length.")


class LogText(BaseModel):
    text: str
    length: int


class SubmissionList(BaseModel):
    count: int
    submissions: list[SubmissionStatus]


class ItemList(BaseModel):
    items: list[ItemStatus]


def _find(request: Request, id: int) -> Submission:
    if (found := visible_submissions(get_user(request)).filter(pk=id).first()) is None:
        raise NotFound(f"Your team has no submission {id}.")
    return found


class SubmissionsView(APIView):
    @extend_schema(
        operation_id="submissions_list", parameters=[PageSerializer], responses=SubmissionList
    )
    def get(self, request: Request) -> Response:
        """Your team's submissions, newest first, 25 a page."""
        start = (validate(PageSerializer, request.query_params)["page"] - 1) * PAGE_SIZE
        own = visible_submissions(get_user(request)).filter(method__team=get_team(request))
        statuses = [describe_submission(each) for each in own[start : start + PAGE_SIZE]]
        return respond(SubmissionList(count=own.count(), submissions=statuses))

    @extend_schema(request=SubmitSerializer, responses={201: SubmissionStatus})
    def post(self, request: Request) -> Response:
        """Submit a finished upload. Repeating the request gives the same submission."""
        team, data = get_team(request), validate(SubmitSerializer, request.data)
        if (upload := team.uploads.filter(pk=data.pop("upload")).first()) is None:
            raise InputError("Your team has no such upload. Unused ones are kept for a day.")
        rate_limits.SUBMISSIONS.take(team.pk)
        submission = submitting.submit_upload(
            get_user(request), upload, read_options(team=team, **data)
        )
        return respond(describe_submission(_find(request, submission.pk)), 201)


class PreflightView(APIView):
    @extend_schema(request=OptionsSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Would this be accepted, quota included? Ask before a large upload."""
        team, data = get_team(request), validate(OptionsSerializer, request.data)
        submitting.check_options(team, read_options(team=team, **data))
        return Response(status=204)


class SubmissionView(APIView):
    @extend_schema(responses=SubmissionStatus)
    def get(self, request: Request, id: int) -> Response:
        """Progress and results. A hidden run's errors and time are rounded up."""
        return respond(describe_submission(_find(request, id)))

    @extend_schema(request=VisibilitySerializer, responses=SubmissionStatus)
    def patch(self, request: Request, id: int) -> Response:
        """Put its results on the board, or share its image and dev bundles; or undo either.

        Publications are permanent: undoing leaves a note on the board, and earlier ones keep it.
        """
        submission, wanted = _find(request, id), validate(VisibilitySerializer, request.data)
        if not wanted:
            raise InputError("Give is_public, is_shared or follows_splits.")
        submitting.set_visibility(submission, **wanted)
        return self.get(request, id)


class AddSplitsView(APIView):
    @extend_schema(request=AddedSplitsSerializer, responses=SubmissionStatus)
    def post(self, request: Request, id: int) -> Response:
        """Run its stored image on further splits, or on new items, from your team's quota."""
        submission, wanted = _find(request, id), validate(AddedSplitsSerializer, request.data)
        rate_limits.SUBMISSIONS.take(submission.method.team_id)
        submitting.add_splits(submission, wanted["splits"], wanted["settings"])
        return respond(describe_submission(_find(request, id)))


class CancelView(APIView):
    @extend_schema(request=None, responses=SubmissionStatus)
    def post(self, request: Request, id: int) -> Response:
        """Stop it. Hidden runs that were sent no item use no quota."""
        submitting.cancel(_find(request, id))
        return respond(describe_submission(_find(request, id)))


class RunItemsView(APIView):
    @extend_schema(
        parameters=[OpenApiParameter("failed", bool, description="Only the failed items.")],
        responses=ItemList,
    )
    def get(self, request: Request, id: int) -> Response:
        """Each item's prediction, label and log. Not for hidden runs."""
        run = get_object_or_404(readable_runs(get_user(request)), pk=id)
        failed_only = request.query_params.get("failed") in ("true", "1")
        return respond(ItemList(items=list(describe_items(run, failed_only=failed_only))))


class RunLogView(APIView):
    @extend_schema(parameters=[LogSerializer], responses=LogText)
    def get(self, request: Request, id: int) -> Response:
        """The end of a dev run's log, while it runs and after. A hidden run has none."""
        run = get_object_or_404(readable_runs(get_user(request)), pk=id)
        after = validate(LogSerializer, request.query_params)["after"]
        log = RunLog.objects.filter(run=run).first() or RunLog()
        return respond(LogText(text=log.read_after(after), length=log.length))
