"""The maintainers' page for making played splits."""

from decimal import Decimal
from math import ceil

from django import forms
from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from leaderboard.models import PlayJob
from leaderboard.playing import orders
from leaderboard.playing.jobs import has_worker
from leaderboard.playing.plans import ITEMS_A_ROUND, count_all_traces, estimate_job
from submissions.models import RegisteredModel, is_on_standby
from submissions.pages.access import SignedIn, form_page, maintainer_required, posted, refusal_shown
from submissions.runs.budgets import NANO

MOST_ITEMS = 500
ROOM_OVER_ESTIMATE = 2


class ChoiceForm(forms.Form):
    model = forms.ModelChoiceField(RegisteredModel.objects.all(), label="The model that plays")
    size = forms.IntegerField(
        label="Items in each hidden split",
        initial=100,
        min_value=ITEMS_A_ROUND,
        max_value=MOST_ITEMS,
        step_size=ITEMS_A_ROUND,
    )
    is_short = forms.BooleanField(required=False, label="Short tasks, for a small model")


BudgetForm = forms.modelform_factory(PlayJob, fields=["budget"])


@maintainer_required
def overview(request: SignedIn) -> HttpResponse:
    job = orders.open_jobs().first()
    last = PlayJob.objects.filter(state=PlayJob.State.FINISHED).last()
    as_before = model_to_dict(last, ["model", "size", "is_short"]) if last else None
    context = {
        "job": job,
        "wanted": job and count_all_traces(job),
        "spent": job and job.spent / NANO,
        "has_worker": has_worker(),
        "is_on_standby": is_on_standby(),
        "last": last,
        "has_models": RegisteredModel.objects.exists(),
        "form": BudgetForm(instance=job) if job else ChoiceForm(initial=as_before),
    }
    return render(request, "manage/played.html", context)


@maintainer_required
def order(request: SignedIn) -> HttpResponse:
    """Show the likely cost of the choice in the query, and start the job once that is accepted."""
    choice = ChoiceForm(request.GET)
    if choice.is_valid():
        with refusal_shown(choice):
            return _confirm(request, orders.draft_job(**choice.cleaned_data))
    return render(request, "manage/played.html", {"form": choice, "has_models": True})


def _confirm(request: SignedIn, job: PlayJob) -> HttpResponse:
    usage = estimate_job(job)
    suggested = Decimal(ceil(ROOM_OVER_ESTIMATE * usage.cost / NANO))
    form = BudgetForm(posted(request), initial={"budget": suggested})
    if form.is_valid():
        with refusal_shown(request):
            orders.order_job(job, form.cleaned_data["budget"])
        return redirect("manage-played")
    text = (
        f"{job.model} will play about {usage.calls:,} calls for {count_all_traces(job):,} traces, "
        f"at a likely cost of ${usage.cost / NANO:,.2f}. A model that seldom fails, or that "
        "reasons, takes more. Played splits that are here now get new items when it has finished."
    )
    return form_page(request, form, "Make played splits", "Start", text)


@require_POST
@maintainer_required
def pause(request: SignedIn, pk: int) -> HttpResponse:
    orders.pause_job(pk)
    return redirect("manage-played")


@require_POST
@maintainer_required
def resume(request: SignedIn, pk: int) -> HttpResponse:
    form = BudgetForm(request.POST)
    if form.is_valid():
        orders.resume_job(pk, form.cleaned_data["budget"])
    else:
        messages.error(request, "Give the budget in dollars, such as 25.00.")
    return redirect("manage-played")


@maintainer_required
def cancel(request: SignedIn, pk: int) -> HttpResponse:
    job = get_object_or_404(PlayJob, pk=pk)
    if request.method == "POST" or job.state != PlayJob.State.OPEN:
        orders.close_job(job.pk, PlayJob.State.CANCELLED)
        return redirect("manage-played")
    text = f"Its {job.traces} traces and {job.calls:,} answers are dropped. Pausing keeps them."
    back = reverse("manage-played")
    return form_page(request, None, "Cancel the job?", "Cancel the job", text, back=back)
