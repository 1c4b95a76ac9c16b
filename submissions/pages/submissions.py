"""A submission's page, its dev runs' logs, and its method's description."""

import json
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from benchmarks.tracks import TRACKS, Setting
from submissions.intake import declarations, submitting
from submissions.intake.options import list_open_splits
from submissions.models import Run, Submission
from submissions.models.runs import RunLog
from submissions.pages.access import SignedIn, form_page, posted, refusal_shown
from submissions.pages.submit import MethodForm, name_choice
from submissions.status.items import describe_items
from submissions.status.status import describe_submission
from submissions.status.visibility import readable_runs, visible_submissions
from submissions.web import rate_limits


@login_required
def submission(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(visible_submissions(request.user), pk=pk)
    context = {"status": describe_submission(found), "logs": _find_logs_to_show(found)}
    return render(request, "submissions/submission.html", context)


def _find_logs_to_show(submission: Submission) -> QuerySet[RunLog]:
    """Find the logs of the dev runs under way, and of the dev checks in which an item failed."""
    under_way = Q(run__state__in=[Run.State.RUNNING, Run.State.PAUSED])
    failed = Q(run__kind=Run.Kind.CHECK) & ~Q(run__errors={})
    logs = RunLog.objects.filter(under_way | failed, run__submission=submission, run__original=None)
    return logs.select_related("run__version__split").defer("run__plan").order_by("run")


@login_required
def cancel(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(visible_submissions(request.user), pk=pk)
    if request.method != "POST":
        text = (
            "Its runs that have not finished are stopped, and give no result. A hidden run that "
            "has been sent an item still counts against your team's quota."
        )
        back = found.get_absolute_url()
        return form_page(request, None, f"Cancel {found}?", "Cancel its runs", text, back=back)
    with refusal_shown(request):
        submitting.cancel(found)
    return redirect(found)


@require_POST
@login_required
def set_visibility(request: SignedIn, pk: int, **wanted: bool) -> HttpResponse:
    found = get_object_or_404(visible_submissions(request.user), pk=pk)
    with refusal_shown(request):
        submitting.set_visibility(found, **wanted)
        if wanted.get("is_public") and not describe_submission(found).ended:
            messages.success(request, "Its results go on the board when its runs have ended.")
        elif "is_public" in wanted:
            messages.success(request, "The board follows in a few seconds.")
    return redirect(found)


class AddSplitsForm(forms.Form):
    splits = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    settings = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, those that it has been run in.",
    )

    def __init__(self, submission: Submission, data: Any) -> None:
        super().__init__(data)
        fields: dict[str, Any] = self.fields
        splits = list_open_splits(submission.method.team)
        tracks = set(submission.runs.values_list("version__split__track", flat=True))
        fields["splits"].choices = [(s.slug, name_choice(s)) for s in splits if s.track in tracks]
        offered = {setting for track in tracks for setting in TRACKS[track].settings}
        fields["settings"].choices = [(s.value, s.label) for s in Setting if s in offered]


@login_required
def add_splits(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(visible_submissions(request.user), pk=pk)
    form = AddSplitsForm(found, posted(request))
    if form.is_valid():
        rate_limits.SUBMISSIONS.take(found.method.team_id)
        with refusal_shown(form):
            submitting.add_splits(found, form.cleaned_data["splits"], form.cleaned_data["settings"])
            return redirect(found)
    text = "Its stored image runs where it has no run yet, from your team's quota and budget."
    return form_page(request, form, f"Run {found} on more splits", "Run it", text)


@login_required
def run(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(readable_runs(request.user), pk=pk)
    failed_only = "failed" in request.GET
    items = describe_items(found, failed_only=failed_only)
    page = Paginator(items, 50).get_page(request.GET.get("page"))
    context = {"run": found, "page": page, "failed_only": failed_only}
    if found.manifest and found.kind in (Run.Kind.DEV, Run.Kind.HIDDEN):
        context["manifest"] = json.dumps(found.manifest, indent=2)
        context["reruns"] = [(each, _items_right(each)) for each in found.reruns.defer("plan")]
    return render(request, "submissions/run.html", context)


def _items_right(run: Run) -> int | None:
    score = run.scores.filter(version=run.version_id).first()
    metric = TRACKS[run.version.split.track].item_metric
    return score.marks[metric].count("1") if score and score.marks else None


@login_required
def describe(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(visible_submissions(request.user), pk=pk)
    form = MethodForm(posted(request), instance=found, initial={"name": found.name})
    if form.is_valid():
        declarations.describe_method(request.user, found, form.cleaned_data)
        return redirect(found)
    text = (
        f"This applies to submission {pk} alone. Once it is marked as trained on Who&When, only a "
        "maintainer can take that back."
    )
    return form_page(request, form, "Describe the method", "Save", text)
