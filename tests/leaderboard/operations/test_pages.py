import uuid
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from audits.scheduling import schedule
from judges.models import Calibration
from leaderboard.models import PlayJob
from leaderboard.operations.queues import waiting
from submissions.models import Run, Submission, Worker
from submissions.models.runs import Lock
from tests.support.model_runs import register
from tests.support.site import make_maintainer, make_member, make_splits, submit_archive

pytestmark = pytest.mark.django_db


def test_health_says_ok_and_nothing_else(client, django_assert_num_queries):
    with django_assert_num_queries(1):
        response = client.get("/healthz/")
    assert (response.status_code, response.json()) == (200, {"status": "ok"})
    assert "no-store" in response["Cache-Control"]


def test_health_is_503_without_the_database(client):
    with patch.object(connection, "cursor", side_effect=OperationalError("db.internal refused")):
        response = client.get("/healthz/")
    assert (response.status_code, response.json()) == (503, {"status": "unavailable"})


@pytest.fixture
def busy():
    make_splits()
    ada, bob, now = make_member(), make_member("bob", "Boas"), timezone.now()
    made = [submit_archive(user, name=f"M{n}") for n, user in enumerate([ada] * 3 + [bob] * 2)]
    Submission.objects.filter(pk=made[0].pk).update(created_at=now - timedelta(hours=2))
    checks = [Run.objects.filter(submission=each, kind="check") for each in made]
    checks[1].update(faults=3, fault="The disk is full.", retry_at=now + timedelta(minutes=1))
    checks[2].update(state="paused", pause="budget", fault="The team's budget is spent.")
    checks[3].update(
        state="running", lease=uuid.uuid4(), lease_expires_at=now + timedelta(minutes=1)
    )
    Worker.objects.create(name="alpha", seen_at=now)
    Worker.objects.create(name="beta", seen_at=now - timedelta(hours=1), engine_problem="None.")
    Lock.objects.create(name="judging", holder=uuid.uuid4(), expires_at=now + timedelta(minutes=1))
    Calibration.objects.create()
    schedule()


def test_what_waits_is_counted_by_queue_and_team(busy):
    assert [(row.queue, row.team, row.count) for row in waiting()] == [
        ("Sandbox", "Adders", 2),
        ("Sandbox", "Boas", 1),
        ("Judge", None, 1),
        ("Audit", None, 2),
    ]


def test_the_page_shows_leases_faults_and_workers(busy, client):
    client.force_login(make_maintainer())
    page = client.get("/manage/queues/").text
    for text in (
        "2\xa0hours",
        "Until ",
        "3 faults",
        "The disk is full.",
        "budget is spent",
        "gone",
    ):
        assert text in page
    assert "holds: judging." in page and "No worker is running" not in page


def test_a_played_job_is_listed_as_waiting_or_as_paused(client):
    client.force_login(make_maintainer())
    job = PlayJob.objects.create(model=register("http://127.0.0.1:9/v1"), size=4, budget=1)
    assert [(row.queue, row.count) for row in waiting()] == [("Play", 1)]
    assert "Nothing is held up" in client.get("/manage/queues/").text
    job.is_paused, job.problem = True, "Its budget is spent."
    job.save()
    assert waiting() == []
    assert "Its budget is spent." in client.get("/manage/queues/").text


def test_the_page_is_for_maintainers(client):
    assert client.get("/manage/queues/").status_code == 302
    client.force_login(make_member())
    assert client.get("/manage/queues/").status_code == 403
