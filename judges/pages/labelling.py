"""Labelling, blind to the team, the method, the judge and other people."""

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render

from judges import labels
from judges.models import Bench
from submissions.pages.access import SignedIn, refusal_shown


@login_required
def label(request: SignedIn) -> HttpResponse:
    user, judge = request.user, Bench.load().judge
    if not (user.is_staff or user.is_labeller):
        raise PermissionDenied
    if judge is None:
        return render(request, "judges/label.html")
    if request.method == "POST":
        with refusal_shown(request):
            if "undo" in request.POST:
                labels.undo(judge, user)
            else:
                labels.rate(
                    judge, user, request.POST.get("example", ""), request.POST.get("label", "")
                )
        return redirect("label")
    left, done = (
        labels.left_for(judge, user),
        labels.ratings_under(judge).filter(rater=user.username).count(),
    )
    draw = left.select_related("example").first()
    context = {"example": draw and draw.example, "rubric": judge.rubric, "done": done}
    return render(request, "judges/label.html", context | {"total": done + left.count()})
