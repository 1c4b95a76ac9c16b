"""A split's traces, each with what published methods and the reader's own run said of it."""

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.safestring import mark_safe

from benchmarks.causal.verification import corrected_replay
from benchmarks.hashing import JsonObject
from benchmarks.importing import instance_tasks
from benchmarks.models import Item, Split
from benchmarks.tracks import Setting
from benchmarks.viewing import render_trace
from leaderboard.reading import current_documents, published_boards
from submissions.models import Prediction, User
from submissions.reports import readable_runs

MOST_METHODS = 12


def split(request: HttpRequest, slug: str) -> HttpResponse:
    found = get_object_or_404(Split, slug=slug)
    if refusal := _refusal(request, found):
        return refusal
    items = found.version.items.select_related("version__split")
    page = Paginator(items, 100).get_page(request.GET.get("page"))
    return render(request, "splits/split.html", {"split": found, "page": page})


def trace(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    found = get_object_or_404(Split, slug=slug)
    if refusal := _refusal(request, found):
        return refusal
    item = get_object_or_404(found.version.items, name=name)
    shown = item.trace()
    fragment = render_trace(
        shown,
        predictions=_predictions(request, item),
        corrected=corrected_replay(shown, instance_tasks()),
    )
    context = {"split": found, "item": item, "fragment": mark_safe(fragment)}
    return render(request, "splits/trace.html", context)


def _refusal(request: HttpRequest, split: Split) -> HttpResponse | None:
    if split.is_readable_by(request.user):
        return None
    if request.user.is_authenticated:
        raise PermissionDenied
    return redirect_to_login(request.get_full_path())


def _predictions(request: HttpRequest, item: Item) -> dict[str, JsonObject | None]:
    names: dict[int, str] = {}
    asked = request.GET.get("run", "")
    if isinstance(request.user, User) and asked.isdecimal() and len(asked) < 18:
        run = get_object_or_404(readable_runs(request.user), pk=int(asked))
        names[run.pk] = str(run.submission)
    boards = published_boards().filter(split__dev_twin=item.version.split)
    chosen, setting = request.GET.getlist("entry"), request.GET.get("setting")
    setting = setting if setting in list(Setting) else Setting.WITHOUT_ANSWER
    for _, document in current_documents(boards.filter(setting=setting)):
        entries = [entry for entry in document.entries if str(entry.submission) in chosen]
        for entry in (entries or document.entries)[:MOST_METHODS]:
            if entry.dev_run:
                names[entry.dev_run] = f"{entry.method.name} #{entry.submission}"
    stored = Prediction.objects.filter(run__in=list(names), input=item.input_id).only("run", "body")
    replies = {prediction.run_id: prediction.reply for prediction in stored}
    return {name: replies[run] for run, name in names.items() if run in replies}
