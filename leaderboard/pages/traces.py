"""A split's traces, each with what published methods and the reader's own run said of it."""

import json
from typing import NamedTuple

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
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
    return render(request, "splits/split.html", {"split": found, "page": page})


def trace(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    found = get_object_or_404(visible_splits(request.user), slug=slug)
    if refusal := _refusal(request, found):
        return refusal
    item = get_object_or_404(found.version.items, name=name)
    shown, track, answers = item.trace(), found.version.track, _answers(request, item)
    context: dict[str, object] = {"split": found, "item": item}
    if track is ATTRIBUTION:
        fragment = render_trace(
            shown,
            predictions={
                answer.name: ATTRIBUTION.read_prediction(answer.reply) for answer in answers
            },
            corrected=corrected_replay(shown, instance_tasks()),
        )
    elif track.name == REPAIR.name and (first := next((a for a in answers if a.reply), None)):
        fix = Fix.from_json(first.reply or {})
        fragment = render_trace(
            shown, patched=replay_patched(RepairCase(shown.scenario), fix.patch)
        )
        grade = REPAIR.grade(shown, fix)
        context |= {
            "repair": first,
            "patch": json.dumps(fix.patch.to_json(), indent=2, ensure_ascii=False),
            "effects": [
                (m.title, m.show(grade[m.key]))
                for m in track.metrics
                if m.kind == "mean" and m.key in grade
            ],
            "fate": next((m.title for m in track.metrics if m.key in FATES and grade[m.key]), None),
        }
    else:
        said = [EARLY_WARNING.read_prediction(answer.reply) for answer in answers]
        alarms = {each.alarm: "alarm" for each in said if each and each.alarm is not None}
        fragment = render_trace(shown, notes=alarms)
    if track is not ATTRIBUTION:
        context["answers"] = [
            (answer, track.tell(answer.reply), _is_right(track, shown, answer))
            for answer in answers
        ]
    context["fragment"] = mark_safe(fragment)
    return render(request, "splits/trace.html", context)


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
