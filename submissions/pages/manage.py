"""The maintainers' pages: people, teams, resource classes and all submissions."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from submissions.accounts import membership
from submissions.accounts.forms import InviteForm
from submissions.models import ResourceClass, Run, Score, Team, User, is_on_standby
from submissions.pages.access import SignedIn, form_page, maintainer_required, posted, secret_page
from submissions.pages.teams import invitation_page
from submissions.runs.pauses import paused
from submissions.runs.queue import live_workers
from submissions.status.status import find_state
from submissions.status.visibility import visible_submissions
from submissions.waking import wake_pipeline


class UserForm(forms.ModelForm[User]):
    class Meta:
        model = User
        fields = ["email", "team", "is_labeller", "is_active", "is_staff"]
        labels = {"is_active": "May sign in", "is_staff": "Maintainer"}
        help_texts = {"is_active": "", "is_staff": "Maintainers can read the hidden splits."}

    def clean(self) -> None:
        super().clean()
        stays = self.cleaned_data.get("is_active") and self.cleaned_data.get("is_staff")
        others = User.objects.filter(is_active=True, is_staff=True).exclude(pk=self.instance.pk)
        if not stays and not others.exists():
            raise forms.ValidationError("This is the last maintainer. Appoint another one first.")


TeamForm = forms.modelform_factory(
    Team, fields=["name", "hidden_run_quota", "budget", "is_reference"]
)
ResourceClassForm = forms.modelform_factory(ResourceClass, fields="__all__")


@maintainer_required
def submissions(request: SignedIn) -> HttpResponse:
    page = Paginator(visible_submissions(request.user), 50).get_page(request.GET.get("page"))
    flagged = Run.objects.filter(flags__name="shared-image")  # As the audit of runs found.
    context = {
        "page": page,
        "submissions": [(each, find_state(each)) for each in page],
        "shared_images": set(flagged.values_list("submission__image", flat=True)),
        "paused": {run.submission_id: run for run in paused()}.values(),
        "workers": live_workers(),
        "held": Score.objects.filter(
            withheld=Run.Withheld.HELD, version=F("version__split__current")
        )
        .values("run__submission")
        .distinct()
        .count(),
        "is_on_standby": is_on_standby(),
        "faulted": Run.objects.filter(retry_at__isnull=False, state=Run.State.QUEUED).defer("plan"),
    }
    return render(request, "manage/submissions.html", context)


@maintainer_required
def people(request: SignedIn) -> HttpResponse:
    users = User.objects.select_related("team").order_by("is_active", "-date_joined")
    context = {
        "page": Paginator(users, 100).get_page(request.GET.get("page")),
        "signup": settings.SIGNUP,
        "invite_form": InviteForm(),
        "invitations": membership.open_invitations().filter(team=None),
    }
    return render(request, "manage/people.html", context)


@require_POST
@maintainer_required
def approve(request: SignedIn, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    user.is_active = True
    user.save(update_fields=["is_active"])
    messages.success(request, f"{user} can sign in now.")
    return redirect("manage-people")


@require_POST
@maintainer_required
def reset_link(request: SignedIn, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    text = "Pass this link on, once you are sure who asks. It works once, for three days."
    return secret_page(request, f"Password reset for {user}", text, membership.reset_link(user))


@require_POST
@maintainer_required
def invite(request: SignedIn) -> HttpResponse:
    return invitation_page(request, None)


@maintainer_required
def resource_classes(request: SignedIn) -> HttpResponse:
    return render(request, "manage/resources.html", {"classes": ResourceClass.objects.all()})


@maintainer_required
def edit(request: SignedIn, form_class: Any, back: str, pk: int | None = None) -> HttpResponse:
    model = form_class._meta.model
    instance = None if pk is None else get_object_or_404(model, pk=pk)
    title = f"Edit {instance}" if instance else f"New {model._meta.verbose_name}"
    form = form_class(posted(request), instance=instance)
    if form.is_valid():
        form.save()
        wake_pipeline()
        messages.success(request, "Saved.")
        return redirect(back)
    return form_page(request, form, title, "Save")
