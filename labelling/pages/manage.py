"""A maintainer's pages: beginning a round, following it, settling it and ending it."""

from functools import partial

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from benchmarks.formats.text import MEGABYTE
from benchmarks.models import Split
from benchmarks.splits.names import MAX_TITLE_LENGTH
from labelling import files, opinions, rounds
from labelling.agreement import measure_agreement, read_standings
from labelling.models import Round, Sheet
from labelling.pages.blind import OpinionForm
from submissions.pages.access import (
    SignedIn,
    Unanswered,
    ask_in_form,
    form_page,
    maintainer_required,
    posted,
    refusal_shown,
)
from submissions.pages.splits import MAX_IMPORT_BYTES, read_uploaded_traces, takes_traces


class PeopleForm(forms.Form):
    people = forms.IntegerField(label="People for each trace", initial=2, min_value=1, max_value=10)


class TracesForm(PeopleForm):
    name = forms.CharField(max_length=MAX_TITLE_LENGTH, help_text="Of the split that they become.")
    traces = forms.FileField(
        help_text=f"In any format of convert, up to {MAX_IMPORT_BYTES // MEGABYTE} MB; blameboard "
        "import-traces takes more. Runs that are marked as successes are left out."
    )
    description = forms.CharField(
        required=False, max_length=1000, widget=forms.Textarea({"rows": 3})
    )
    field_order = ["name", "traces", "description"]


class CheckForm(PeopleForm):
    split = forms.ModelChoiceField(Split.objects.all(), to_field_name="slug")
    size = forms.IntegerField(label="Traces to draw", initial=30, min_value=1, max_value=1000)
    field_order = ["split", "size"]


class LabelsForm(forms.Form):
    file = forms.FileField(help_text="A table with the columns trace, rater, step and reason.")
    by_people = forms.BooleanField(
        label="People gave these labels, each without seeing the others'"
    )


@maintainer_required
def overview(request: SignedIn) -> HttpResponse:
    return render(request, "labelling/rounds.html", {"rounds": Round.objects.order_by("-pk")})


@takes_traces
@maintainer_required
def import_traces(request: SignedIn) -> HttpResponse:
    form = TracesForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusal_shown(form):
            data = dict(form.cleaned_data)
            traces = read_uploaded_traces([data.pop("traces")])
            return redirect(rounds.begin_labelling(data.pop("name"), traces, **data))
    text = (
        "Every labeller and maintainer of this instance can read them. Nobody else knows of them."
    )
    return form_page(request, form, "Import traces to label", "Import", text)


@maintainer_required
def begin_check(request: SignedIn) -> HttpResponse:
    form = CheckForm(posted(request))
    if form.is_valid():
        with refusal_shown(form):
            return redirect(rounds.begin_check(**form.cleaned_data))
    text = "People label a random sample blind. The health page then says how often they agreed."
    return form_page(request, form, "Check a split's labels", "Draw the sample", text)


@maintainer_required
def show_round(request: SignedIn, pk: int) -> HttpResponse:
    round_ = get_object_or_404(Round, pk=pk)
    standings = read_standings(round_)
    context = {
        "round": round_,
        "agreement": round_.record or measure_agreement(round_, standings),
        "complete": sum(each.is_complete or bool(each.ruling) for each in standings),
        "disputed": [] if round_.checked else [each for each in standings if each.is_disputed],
        "ruled": [each for each in standings if each.ruling],
    }
    return render(request, "labelling/round.html", context)


@maintainer_required
def settle(request: SignedIn, pk: int) -> HttpResponse:
    sheet = get_object_or_404(Sheet, pk=pk, round__checked=None)
    form = OpinionForm(sheet, posted(request), sheet.opinions.filter(is_ruling=True).first())
    if form.is_valid():
        with refusal_shown(form):
            opinions.give(sheet, request.user.username, **form.cleaned_data, is_ruling=True)
            following = next((s for s in read_standings(sheet.round) if s.is_disputed), None)
            if following:
                return redirect("labelling-settle", following.sheet.pk)
            return redirect(sheet.round)
    blind = list(sheet.opinions.filter(is_ruling=False))
    steps = {opinion.step for opinion in blind if opinion.step is not None}
    notes = {step: ", ".join(each.rater for each in blind if each.step == step) for step in steps}
    context = {"sheet": sheet, "form": form, "opinions": blind}
    context["fragment"] = form.draw(sheet.trace(), notes)
    return render(request, "labelling/settle.html", context)


@maintainer_required
def end(request: SignedIn, pk: int) -> HttpResponse:
    round_, asked = get_object_or_404(Round, pk=pk), {}
    if request.method == "POST":
        try:
            with refusal_shown(request):
                return _end(request, round_)
        except Unanswered as unanswered:
            asked = unanswered.context
    if round_.has_ended or (request.method == "POST" and not asked):
        return redirect(round_)
    result = "goes on the health page" if round_.checked else "becomes a hidden split"
    text = f"Its labels can no longer be changed, and its result {result}."
    back = round_.get_absolute_url()
    return form_page(request, None, f"End {round_}?", "End it", text, back=back, **asked)


def _end(request: SignedIn, round_: Round) -> HttpResponse:
    if round_.checked:
        rounds.end_check(round_)
        return redirect(round_)
    split = rounds.make_split(round_, partial(ask_in_form, request))
    messages.success(request, f"{split} is at version {split.version.number}.")
    return redirect("manage-split", split.slug)


@maintainer_required
def discard(request: SignedIn, pk: int) -> HttpResponse:
    round_ = get_object_or_404(Round, pk=pk, record__isnull=True)
    if request.method != "POST":
        text = "All its labels are deleted, which cannot be undone. You can export them first."
        back = round_.get_absolute_url()
        return form_page(request, None, f"Discard {round_}?", "Discard it", text, back=back)
    round_.delete()
    return redirect("manage-labelling")


@maintainer_required
def export_labels(request: SignedIn, pk: int) -> HttpResponse:
    return HttpResponse(
        files.export_labels(get_object_or_404(Round, pk=pk)),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="labels-{pk}.csv"'},
    )


@takes_traces
@maintainer_required
def import_labels(request: SignedIn, pk: int) -> HttpResponse:
    round_ = get_object_or_404(Round, pk=pk)
    form = LabelsForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusal_shown(form):
            file = form.cleaned_data["file"]
            count = files.import_labels(round_, file.read(), file.name)
            messages.success(request, f"Imported {count} new labels.")
            return redirect(round_)
    return form_page(request, form, f"Import labels for {round_}", "Import")
