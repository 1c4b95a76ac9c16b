"""A maintainer's pages on the hidden splits: who may know of each, and which methods lack a run."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from benchmarks.models import Split
from leaderboard.following import estimate_costs, find_followers, start_followers
from submissions.audiences import publish_split
from submissions.models import Run, Team
from submissions.pages.access import SignedIn, form_page, maintainer_required, posted, refusal_shown
from submissions.runs.budgets import NANO, left_for


class TeamsForm(forms.Form):
    teams = forms.ModelMultipleChoiceField(
        Team.objects.all(),
        required=False,
        label="The teams that may know of it, enter it and read its board",
        widget=forms.CheckboxSelectMultiple,
    )


def _find(slug: str) -> Split:
    return get_object_or_404(Split, slug=slug, is_hidden=True)


@maintainer_required
def overview(request: SignedIn) -> HttpResponse:
    splits = Split.objects.filter(is_hidden=True).prefetch_related("teams")
    rows = [(split, len(find_followers(split))) for split in splits]
    return render(request, "manage/splits.html", {"splits": rows})


@maintainer_required
def split(request: SignedIn, slug: str) -> HttpResponse:
    found = _find(slug)
    form = TeamsForm(posted(request), initial={"teams": found.teams.all()})
    if form.is_valid() and found.is_private:
        found.teams.set(form.cleaned_data["teams"])
        messages.success(request, "Saved.")
        return redirect("manage-split", slug)
    followers = find_followers(found)
    dollars = [cost / NANO for cost in estimate_costs(found, followers)]
    active = Run.objects.filter(version__split__in=[found.pk, found.dev_twin_id], original=None)
    context = {
        "split": found,
        "form": form,
        "followers": list(zip(followers, dollars, strict=True)),
        "runs": sum(len(each.targets) for each in followers),
        "dollars": sum(dollars),
        "left": max(0, left_for(None)["month"]) / NANO,
        "under_way": active.filter(state__in=Run.ACTIVE).count(),
        "boards": found.boards.filter(is_upstream=False, current__isnull=False),
    }
    return render(request, "manage/split.html", context)


@require_POST
@maintainer_required
def run_methods(request: SignedIn, slug: str) -> HttpResponse:
    found, ticked = _find(slug), request.POST.getlist("submissions")
    chosen = {int(each) for each in ticked if each.isdecimal() and len(each) < 18}
    with refusal_shown(request):
        count = start_followers(found, chosen)
        messages.success(request, f"Started {count}. Each appears on the board once it has run.")
    return redirect("manage-split", slug)


@maintainer_required
def publish(request: SignedIn, slug: str) -> HttpResponse:
    found = _find(slug)
    if request.method != "POST" and found.is_private:
        text = (
            "Everyone will see its name, its description and its boards, with every publication "
            "so far, and signed-in users its dev traces. It joins every team's default splits. "
            "This cannot be undone."
        )
        back = reverse("manage-split", args=[slug])
        return form_page(request, None, f"Publish {found}?", "Publish it", text, back=back)
    if found.is_private:
        publish_split(found)
        messages.success(request, f"{found} is public.")
    return redirect("manage-split", slug)
