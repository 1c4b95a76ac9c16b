"""A split's traces, each with what published methods and the reader's own run said of it."""

import json
from typing import NamedTuple

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.utils.safestring import mark_safe

from benchmarks.causal.repair.assessment import replay_patched
from benchmarks.causal.repair.cases import RepairCase
from benchmarks.causal.verification import corrected_replay
from benchmarks.hashing import JsonObject
from benchmarks.models import Item, Split
from benchmarks.scoring.breakdowns import FACETS
from benchmarks.splits.task_files import instance_tasks
from benchmarks.traces import Trace
from benchmarks.tracks import ATTRIBUTION, EARLY_WARNING, REPAIR, Setting, Track
from benchmarks.tracks.repair import Fix
from benchmarks.viewing import render_trace
from leaderboard.boards.lookup import current_documents, published_boards
from submissions.audiences import visible_splits
from submissions.models import Prediction, User
from submissions.status.visibility import readable_runs

MOST_METHODS = 12
LISTED_FACETS = ("length", "outcome", "layer", "fault", "shape")
FATES = ("prevented", "active", "passive")


class NamedAnswer(NamedTuple):
    name: str
    query: str  # Puts it first.
    reply: JsonObject | None


def split(request: HttpRequest, slug: str) -> HttpResponse:
    found = get_object_or_404(visible_splits(request.user), slug=slug)
    if refusal := _refusal(request, found):
        return refusal
    items = found.version.items.select_related("version__split")
    page = Paginator(items, 100).get_page(request.GET.get("page"))
    # A facet that no item has, or that all share, tells none of them apart.
    facets = {
        facet: FACETS[facet]
        for facet in LISTED_FACETS
        if len({item.facets.get(facet) for item in page}) > 1
    }
    return render(request, "splits/split.html", {"split": found, "page": page, "facets": facets})


def trace(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    found = get_object_or_404(visible_splits(request.user), slug=slug)
    if refusal := _refusal(request, found):
        return refusal
    item = get_object_or_404(found.version.items, name=name)
    shown, track, answers = item.trace(), found.version.track, _answers(request, item)
    if track is ATTRIBUTION:
        fragment = _render_blamed(shown, answers)
    elif track.name == REPAIR.name and (first := next((a for a in answers if a.reply), None)):
        fragment = _render_patched(track, shown, answers, first)
    else:
        fragment = _render_watched(track, shown, answers)
    context = {"split": found, "item": item, "fragment": mark_safe(fragment)}
    return render(request, "splits/trace.html", context)


def _render_blamed(trace: Trace, answers: list[NamedAnswer]) -> str:
    predictions = {answer.name: ATTRIBUTION.read_prediction(answer.reply) for answer in answers}
    corrected = corrected_replay(trace, instance_tasks())
    return render_trace(trace, predictions=predictions, corrected=corrected)


def _render_patched(
    track: Track, trace: Trace, answers: list[NamedAnswer], chosen: NamedAnswer
) -> str:
    fix = Fix.from_json(chosen.reply or {})
    grade = REPAIR.grade(trace, fix)
    graded = [metric for metric in track.metrics if metric.key in grade]
    panel = _render_answers(
        track,
        trace,
        answers,
        repair=chosen,
        patch=json.dumps(fix.patch.to_json(), indent=2, ensure_ascii=False),
        effects=[(m.title, m.show(grade[m.key])) for m in graded if m.kind == "mean"],
        fate=next((m.title for m in graded if m.key in FATES and grade[m.key]), None),
    )
    patched = replay_patched(RepairCase(trace.scenario), fix.patch)
    return render_trace(trace, patched=patched, panel=panel)


def _render_watched(track: Track, trace: Trace, answers: list[NamedAnswer]) -> str:
    said = [EARLY_WARNING.read_prediction(answer.reply) for answer in answers]
    alarms = {each.alarm: "alarm" for each in said if each and each.alarm is not None}
    panel = _render_answers(track, trace, answers) if answers else ""
    return render_trace(trace, notes=alarms, panel=panel)


def _render_answers(track: Track, trace: Trace, answers: list[NamedAnswer], **more: object) -> str:
    rows = [(each, track.tell(each.reply), _is_right(track, trace, each)) for each in answers]
    return render_to_string("splits/answers.html", {"answers": rows, **more})


def _is_right(track: Track, trace: Trace, answer: NamedAnswer) -> bool | None:
    if track.name == REPAIR.name:  # Grading a patch executes the team, so only one is graded.
        return None
    return bool(track.grade(trace, track.read_prediction(answer.reply))[track.item_metric])


def _refusal(request: HttpRequest, split: Split) -> HttpResponse | None:
    if split.is_readable_by(request.user):
        return None
    if request.user.is_authenticated:
        raise PermissionDenied
    return redirect_to_login(request.get_full_path())


def _answers(request: HttpRequest, item: Item) -> list[NamedAnswer]:
    """The reader's own run first, then the entries asked for, then the board's best."""
    runs: dict[int, tuple[str, str]] = {}
    asked = request.GET.get("run", "")
    if isinstance(request.user, User) and asked.isdecimal() and len(asked) < 18:
        run = get_object_or_404(readable_runs(request.user), pk=int(asked))
        runs[run.pk] = (str(run.submission), f"run={run.pk}")
    boards = published_boards(request.user).filter(split__dev_twin=item.version.split)
    chosen, setting = request.GET.getlist("entry"), request.GET.get("setting")
    setting = setting if setting in list(Setting) else Setting.WITHOUT_ANSWER
    for _, document in current_documents(boards.filter(setting=setting)):
        entries = sorted(document.entries, key=lambda entry: str(entry.submission) not in chosen)
        for entry in entries[:MOST_METHODS]:
            if entry.dev_run:
                name = f"{entry.method.name} #{entry.submission}"
                runs[entry.dev_run] = (name, f"entry={entry.submission}")
    stored = Prediction.objects.filter(run__in=list(runs), input=item.input_id).only("run", "body")
    replies = {prediction.run_id: prediction.reply for prediction in stored}
    return [NamedAnswer(*runs[run], replies[run]) for run in runs if run in replies]
