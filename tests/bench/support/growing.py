"""Run inside an instance, of today's code or of the release's: what a full board costs.

It takes the number of submissions, and prints its figures as JSON.
"""

import gc
import json
import sys
import time
import tracemalloc
from importlib import import_module
from pathlib import Path
from random import Random
from statistics import fmean

IS_RELEASE = Path("leaderboard/cli").is_dir()
import_module("leaderboard.cli.startup" if IS_RELEASE else "blameboard.cli.startup").open_instance(
    create=True
)

from django.db import connection, transaction  # noqa: E402
from django.test import Client  # noqa: E402

from audits.models import Audit, Flag  # noqa: E402
from leaderboard import pipeline  # noqa: E402
from leaderboard.models import Board, Publication  # noqa: E402
from submissions.models import Run, Score, Submission, User  # noqa: E402
from tests.support.boards import store_entry  # noqa: E402
from tests.support.site import make_trace  # noqa: E402

SPLITS, ITEMS, FLAGS = 4, 500, 2000
FURTHER = 3  # Submissions, whose mean cost is reported.
SETTINGS = ("without-answer", "with-answer")
rng = Random(0)


def copy(row, **changes):
    row.pk, row._state.adding = None, True
    for name, value in changes.items():
        setattr(row, name, value)
    row.save()
    return row


def submit(number, splits):
    """Store a submission with a finished, audited and replayed run on every board."""
    skill = rng.uniform(0.1, 0.7)

    def draw_marks():
        return "".join("01"[rng.random() < skill] for _ in range(ITEMS))

    submission = store_entry(splits[0], f"Method {number}", f"Team {number // 2}", draw_marks())
    run = submission.runs.get()
    score, audit = run.scores.get(), Audit.objects.get(run=run)
    for version, setting in [(s.version, setting) for s in splits for setting in SETTINGS][1:]:
        copy(run, version=version, setting=setting)
        copy(score, run=run, version=version, marks=dict.fromkeys(score.marks, draw_marks()))
        copy(audit, run=run, version=version, occasion=run.pk)
    for run in list(submission.runs.all()):
        copy(run, original_id=run.pk, kind=Run.Kind.REPLAY, verdict={"differing": 0})
    Submission.objects.filter(pk=submission.pk).update(notice_due_at=None)


def measure_stored():
    with connection.cursor() as cursor:
        pages, free, size = (
            cursor.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
    return (pages - free) * size


def time_processor(call, repeats=1):
    began = time.process_time()
    for _ in range(repeats):
        call()
    return (time.process_time() - began) / repeats


def measure_kept(reader):
    """Give the megabytes that the process holds on to, after each old publication that is read."""
    old = Publication.objects.exclude(pk__in=Board.objects.values("current")).order_by("-pk")
    warming, *others = old.values_list("pk", flat=True)[: SPLITS * len(SETTINGS)]
    reader.get(f"/publications/{warming}/")
    tracemalloc.start()
    kept = []
    for pk in others:
        assert reader.get(f"/publications/{pk}/").status_code == 200
        gc.collect()
        kept.append(tracemalloc.get_traced_memory()[0] / 10**6)
    return kept


def main(count):
    importing = import_module(
        "benchmarks.importing" if IS_RELEASE else "benchmarks.splits.importing"
    )
    splits = []
    for name in "ABCD"[:SPLITS]:
        agents = ("Alice", "Bob")
        traces = [make_trace(f"{name}{n}", step=n % 4, agent=agents[n % 2]) for n in range(ITEMS)]
        splits.append(importing.import_own(name, traces))
    pipeline.catch_up()
    with transaction.atomic():
        for number in range(count):
            submit(number, splits)
    pipeline.refresh_boards()
    before = measure_stored()
    seconds = []
    for number in range(count, count + FURTHER):
        submit(number, splits)
        seconds.append(time_processor(pipeline.refresh_boards))
    publishing, stored = fmean(seconds), (measure_stored() - before) / FURTHER

    idle_round = pipeline.advance if IS_RELEASE else pipeline.Rounds(600).run
    idle_round()
    idle = time_processor(idle_round, 5)

    assert Flag.objects.count() >= FLAGS  # Each label lacks a reason.
    assert Score.objects.exclude(result=None).count() == (count + FURTHER) * SPLITS * len(SETTINGS)
    client = Client(HTTP_HOST="127.0.0.1")
    client.force_login(User.objects.create_user("maud", is_staff=True))
    assert client.get("/manage/review/").status_code == 200
    queue = time_processor(lambda: client.get("/manage/review/"))
    figures = {"stored": stored / 10**6, "publishing": publishing, "idle": idle, "queue": queue}
    if not IS_RELEASE:
        figures["kept"] = measure_kept(Client(HTTP_HOST="127.0.0.1"))
    print(json.dumps(figures))


main(int(sys.argv[1]))
