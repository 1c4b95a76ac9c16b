"""A team's own page: submissions, quota, model use, reported results, members and tokens."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from knox.models import AuthToken

from submissions.accounts import membership
from submissions.accounts.forms import InviteForm, TeamForm
from submissions.intake import quotas
from submissions.intake.options import list_open_splits
from submissions.models import Team
from submissions.pages.access import (
    SignedIn,
    form_page,
    member_required,
    posted,
    refusal_shown,
    repeat_page,
    secret_page,
)
from submissions.runs import budgets
from submissions.self_reported.results import score_reported, standing_runs
from submissions.self_reported.writes import MAX_OF_A_TEAM
from submissions.status.status import describe_submission, make_overview
from submissions.status.visibility import visible_submissions
from submissions.web.repeats import is_repeat


@login_required
def new_team(request: SignedIn) -> HttpResponse:
    if request.user.team:
        return redirect("team")
    form = TeamForm(posted(request))
    if form.is_valid():
        with refusal_shown(form):
            membership.found_team(request.user, form.save(commit=False))
            return redirect("team")
    return render(request, "teams/new.html", {"form": form})


@member_required
def dashboard(request: SignedIn, team: Team) -> HttpResponse:
    submissions = visible_submissions(request.user).filter(method__team=team)
    page = Paginator(submissions, 10).get_page(request.GET.get("page"))
    used = quotas.used(team)
    context = {
        "team": team,
        "page": page,
        "overviews": [make_overview(describe_submission(each)) for each in page],
        "reported": score_reported(standing_runs().filter(team=team)),
        "max_reported": MAX_OF_A_TEAM,
        "has_mail": settings.HAS_MAIL,
        "site_url": settings.SITE_URL,
        "usage": budgets.usage_as_told(team),
        "spent": budgets.spent_as_told(team) / budgets.NANO,
        "allowance": quotas.allowance(team),
        "quota": [(split, used[split.pk]) for split in list_open_splits(team)],
        "invitations": membership.open_invitations().filter(team=team),
        "invite_form": InviteForm(),
    }
    return render(request, "teams/dashboard.html", context)


@require_POST
@login_required
def set_notices(request: SignedIn, wanted: bool) -> HttpResponse:
    request.user.wants_notices = wanted
    request.user.save(update_fields=["wants_notices"])
    return redirect("team")


@require_POST
@member_required
def invite(request: SignedIn, team: Team) -> HttpResponse:
    return invitation_page(request, team)


def invitation_page(request: SignedIn, team: Team | None) -> HttpResponse:
    form = InviteForm(request.POST)
    if form.is_valid():
        if is_repeat(request):
            return repeat_page(request, "invitation")
        with refusal_shown(form):
            email = form.cleaned_data["email"]
            link = membership.invite(request.user, team, email)
            text = "Pass this link on. It works once, for 14 days, and is not shown again."
            if email:
                is_mailed = membership.mail_invitation(request.user, team, email, link)
                text = f"{_tell_of_mail(email, is_mailed)} {text}"
            return secret_page(request, "Invitation", text, link)
    return form_page(request, form, "Invite someone", "Make a link")


def _tell_of_mail(email: str, is_mailed: bool) -> str:
    if is_mailed:
        return f"It was mailed to {email}."
    why = "the mail server did not take it" if settings.HAS_MAIL else "there is no mail server"
    return f"No mail was sent, as {why}."


@require_POST
@login_required
def withdraw_invitation(request: SignedIn, pk: int) -> HttpResponse:
    invitations = membership.open_invitations().filter(pk=pk)
    if not request.user.is_staff:
        invitations = invitations.filter(team__members=request.user)
    if invitations.delete()[0]:
        messages.success(request, "The invitation no longer works.")
    return redirect("manage-people" if request.POST.get("back") == "people" else "team")


@require_POST
@login_required
def new_token(request: SignedIn) -> HttpResponse:
    if is_repeat(request):
        return repeat_page(request, "token")
    _, token = AuthToken.objects.create(request.user)
    text = (
        "Only a hash of it is kept, so it is not shown again. Send it as a Bearer token, or give "
        f"it to: blameboard login {settings.SITE_URL} --token TOKEN"
    )
    return secret_page(request, "Your API token", text, token)


@require_POST
@login_required
def revoke_token(request: SignedIn, key: str) -> HttpResponse:
    if AuthToken.objects.filter(user=request.user, token_key=key).delete()[0]:
        messages.success(request, "The token no longer works.")
    return redirect("team")
