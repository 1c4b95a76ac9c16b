"""The maintainers' page of queues and workers. It reads the database, which is the queue."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Min, Q
from django.db.models.functions import Coalesce
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from audits.models import Audit
from judges.calibrations import pending_calibrations
from judges.models import Bench, Pausable
from judges.tasks import are_boards_waiting
from leaderboard.models import PlayJob
from submissions.models import Run, Worker
from submissions.models.runs import Lock
from submissions.pages.access import SignedIn, maintainer_required
from submissions.runs.queue import live_workers, queued

MOST_ROWS = 100
BOARDS = "The boards' explanations"


@dataclass(frozen=True)
class Waiting:
    queue: str
    what: str
    count: int
    team: str | None = None
    since: datetime | None = None


def waiting() -> list[Waiting]:
    return [*_runs(), *_judging(), *_audits(), *_playing()]


def _runs() -> list[Waiting]:
    teams = queued().order_by().values_list("submission__method__team__name")
    rows = teams.annotate(runs=Count("pk"), since=Min("submission__created_at")).order_by("since")
    return [Waiting("Sandbox", "Runs", runs, team, since) for team, runs, since in rows]


def _judging() -> list[Waiting]:
    rows = []
    if made := list(pending_calibrations().values_list("created_at", flat=True)):
        rows.append(Waiting("Judge", "Calibrations", len(made), since=min(made)))
    if are_boards_waiting(Bench.load()):
        rows.append(Waiting("Judge", BOARDS, 1))
    return rows


def _paused_judging() -> list[tuple[str, Pausable]]:
    paused: list[tuple[str, Pausable]] = []
    for calibration in pending_calibrations().exclude(problem=""):
        paused.append((f"Calibration of {calibration.judge}", calibration))
    if (bench := Bench.load()).problem and are_boards_waiting(bench):
        paused.append((BOARDS, bench))
    return paused


def _audits() -> list[Waiting]:
    open_audits = Audit.objects.filter(finished_at=None).order_by()
    # One that was asked for by hand, or by new results, has no time of its own.
    first = Q(run__isnull=False) | Q(kind=Audit.Kind.ITEMS, occasion="new")
    rows = open_audits.values_list("run__submission__method__team__name").annotate(
        audits=Count("pk"),
        since=Min(Coalesce("run__finished_at", "version__created_at"), filter=first),
    )
    return [
        Waiting("Audit", "Runs" if team else "Splits", audits, team, since)
        for team, audits, since in rows.order_by("since")
    ]


def _playing() -> list[Waiting]:
    jobs = PlayJob.objects.filter(state=PlayJob.State.OPEN, is_paused=False)
    return [Waiting("Play", "Played splits", 1, since=job.created_at) for job in jobs]


@maintainer_required
def queues(request: SignedIn) -> HttpResponse:
    runs = Run.objects.select_related("submission__method__team", "version__split").defer("plan")
    stuck = Q(state=Run.State.PAUSED) | Q(state=Run.State.QUEUED, retry_at__isnull=False)
    running = runs.filter(state=Run.State.RUNNING).annotate(done=Count("predictions"))
    stopped = Q(is_paused=True) | Q(retry_at__gt=timezone.now())
    context = {
        "now": timezone.now(),
        "waiting": waiting(),
        "running": running.order_by("pk")[:MOST_ROWS],
        "locks": Lock.objects.filter(expires_at__gt=timezone.now()).order_by("name"),
        "stuck": runs.filter(stuck)[:MOST_ROWS],
        "audits": Audit.objects.filter(finished_at=None).exclude(problem="")[:MOST_ROWS],
        "judging": _paused_judging(),
        "play": PlayJob.objects.filter(stopped, state=PlayJob.State.OPEN).first(),
        "workers": Worker.objects.order_by("-seen_at")[:MOST_ROWS],
        "live": set(live_workers().values_list("pk", flat=True)),
    }
    return render(request, "manage/queues.html", context)
