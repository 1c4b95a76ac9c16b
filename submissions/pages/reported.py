"""Reporting, importing and withdrawing results that did not run here."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from benchmarks.formats.text import MEGABYTE
from benchmarks.hashing import digest
from benchmarks.tracks import Setting
from submissions.models import Team
from submissions.pages.access import (
    SignedIn,
    form_page,
    maintainer_required,
    member_required,
    posted,
    refusal_shown,
)
from submissions.self_reported import writes
from submissions.self_reported.labels import reportable_splits
from submissions.self_reported.results import score_reported, standing_runs
from submissions.self_reported.writes import MAX_FILE_BYTES
from submissions.web import rate_limits
from submissions.web.request_limits import body_limit

_takes_a_file = body_limit(lambda request: MAX_FILE_BYTES if request.user.is_authenticated else 0)


class ReportForm(forms.Form):
    predictions = forms.FileField(
        help_text="JSON Lines, JSON or CSV with id, agent and step, or a Who&When text log; up to "
        f"{MAX_FILE_BYTES // MEGABYTE} MB. An item that it leaves out counts as wrong.",
        required=False,
    )
    # A browser forgets a chosen file, so one that was asked about comes back in the form.
    kept_file = forms.CharField(widget=forms.HiddenInput, required=False)
    steps_from_1 = forms.BooleanField(
        label="The file calls a trace's first step 1, not 0",
        required=False,
        help_text="As --steps-from-1 does for blameboard score.",
    )
    method = forms.CharField(
        label="Method name",
        max_length=80,
        help_text="With its model, if any. The same name, split and setting again replaces a file.",
    )
    split = forms.ChoiceField()
    setting = forms.ChoiceField(
        choices=[("", "Not stated"), *((each.value, each.label) for each in Setting)],
        required=False,
        help_text="A result with no stated setting is listed under both, and says so.",
    )
    paper_url = forms.URLField(label="Paper link", required=False, assume_scheme="https")
    code_url = forms.URLField(label="Code link", required=False, assume_scheme="https")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: dict[str, Any] = self.fields
        fields["split"].choices = [("", "Choose…")] + [
            (each.slug, f"{each} ({'all' if each.labels_are_public else 'its dev'} items)")
            for each in reportable_splits()
        ]
        if self.data.get("kept_file"):
            fields["predictions"].help_text = "Your file is kept. Choose one only to replace it."

    def clean_predictions(self) -> Any:
        file = self.cleaned_data["predictions"]
        if not file and not self.data.get("kept_file"):
            raise forms.ValidationError("Choose a file.")
        return file


class CreditedReportForm(ReportForm):
    source = forms.CharField(
        max_length=300, help_text="Public. Whose predictions they are, and from where."
    )
    field_order = ["predictions", "steps_from_1", "method", "source"]


@_takes_a_file
@member_required
def report(request: SignedIn, team: Team) -> HttpResponse:
    return _form_page(request, ReportForm(posted(request), request.FILES or None), team)


@_takes_a_file
@maintainer_required
def import_results(request: SignedIn) -> HttpResponse:
    return _form_page(request, CreditedReportForm(posted(request), request.FILES or None), None)


def _form_page(request: SignedIn, form: ReportForm, team: Team | None) -> HttpResponse:
    if form.is_valid():
        if team:
            rate_limits.UPLOADS.take(team.pk)
        with refusal_shown(form):
            return _publish_or_ask(request, form, team)
    return render(request, "reported/form.html", {"form": form, "team": team})


def _publish_or_ask(request: SignedIn, form: ReportForm, team: Team | None) -> HttpResponse:
    said = dict(form.cleaned_data)
    file, kept = said.pop("predictions"), said.pop("kept_file")
    name, data = (file.name, file.read()) if file else ("Your file", kept.encode())
    # A yes holds for what was asked about, and not for a form that has changed since.
    question = digest(said)
    is_confirmed = not file and request.POST.get("confirm") == question
    try:
        run, _ = writes.report(
            writes.Claim(**said), name, data, team=team, by=request.user, is_confirmed=is_confirmed
        )
    except writes.Unconfirmed as asked:
        again = type(form)(request.POST.dict() | {"kept_file": asked.file.to_text()})
        context = {"form": again, "team": team, "doubts": asked.doubts, "question": question}
        return render(request, "reported/form.html", context)
    messages.success(request, f"{run} is scored. The board follows in a few seconds.")
    return redirect("team" if team else "manage-reported")


@maintainer_required
def manage(request: SignedIn) -> HttpResponse:
    page = Paginator(standing_runs(), 50).get_page(request.GET.get("page"))
    return render(request, "manage/reported.html", {"page": page, "reported": score_reported(page)})


@login_required
def withdraw(request: SignedIn, pk: int) -> HttpResponse:
    run = get_object_or_404(writes.withdrawable_runs(request.user), pk=pk)
    back = reverse("manage-reported" if request.GET.get("back") == "manage" else "team")
    if request.method != "POST" and not run.is_withdrawn:
        text = (
            f"It leaves the board of {run.split}, and its file is deleted, which cannot be undone. "
            "Earlier publications keep its score."
        )
        return form_page(request, None, f"Withdraw {run}?", "Withdraw it", text, back=back)
    if not run.is_withdrawn:
        writes.withdraw(run)
    messages.success(request, f"{run} is withdrawn. Earlier publications keep it.")
    return redirect(back)
