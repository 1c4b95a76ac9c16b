"""Workers that are absent, killed or stopped, on PostgreSQL and Redis."""

import os
import signal

import psycopg
import pytest

from tests.support import images
from tests.support.instances import Instance
from tests.support.services import wait_for

# Answers three items, and hangs on the fourth.
PAUSING = """
import json, sys, time
for count, line in enumerate(sys.stdin):
    if count == 3:
        time.sleep(600)
    print(json.dumps({"id": json.loads(line)["id"], "agent": "A", "step": 1,
                      "reason": str(count)}))
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, engine_address, python_base, postgresql_url, redis_url):
    with psycopg.connect(postgresql_url, autocommit=True) as server:
        server.execute("CREATE DATABASE workers")
    site = Instance(
        tmp_path_factory.mktemp("site"),
        DOCKER_HOST=engine_address,
        DATABASE_URL=postgresql_url.removesuffix("postgres") + "workers",
        BROKER_URL=redis_url,
        LEASE_SECONDS=4,
    )
    site.json("setup", "--no-download")
    with site.serving("--no-worker"):
        yield site


def submit(site, engine, base, *options):
    image = images.script_image(engine, base, PAUSING)
    fixed = ("--name", "Pausing", "--training-data", "none", "--setting", "with-answer")
    return site.json("submit", image, *fixed, "--no-wait", *options)


def containers(site, engine):
    if not hasattr(site, "id"):
        site.id = site.python(
            "from django.conf import settings as s; print(f'\"{s.INSTANCE_ID}\"')"
        )
    label = {"label": f"blameboard.instance={site.id}"}
    return engine.containers.list(all=True, filters=label, ignore_removed=True)


def dev_run(api, report):
    runs = api.get(f"submissions/{report['id']}/").json()["runs"]
    return next(run for run in runs if run["kind"] == "dev")


def test_a_run_survives_a_killed_worker(site, engine, python_base):
    api = site.add_member("kim", "Survivors")
    report = submit(site, engine, python_base, "--dev-only")
    assert (report["queue_place"], report["message"][:20]) == (1, "No worker is running")

    with site.process("worker") as worker:
        wait_for(lambda: dev_run(api, report)["done"] == 3, 90, "three stored items")
        (orphan,) = containers(site, engine)
        os.killpg(worker.pid, signal.SIGKILL)
    with site.process("worker"):
        wait_for(lambda: dev_run(api, report)["state"] == "finished", 90, "the resumed run")
        wait_for(lambda: not containers(site, engine), 30, f"the removal of {orphan.id}")

    items = api.get(f"runs/{dev_run(api, report)['id']}/items/").json()["items"]
    # The second container was sent only the one item that the first had left.
    assert sorted(item["prediction"]["reason"] for item in items) == ["0", "0", "1", "2"]


def test_a_stopped_worker_hands_its_run_back_and_cancelling_removes_the_container(
    site, engine, python_base
):
    api = site.add_member("sam", "Stoppers")
    report = submit(site, engine, python_base)
    with site.process("worker", "--slots", "1"):
        wait_for(lambda: dev_run(api, report)["done"] == 3, 90, "three stored items")
    assert dev_run(api, report)["state"] == "queued"
    assert not containers(site, engine)
    assert api.get("account/").json()["hidden_runs_left"]["causal"] == 9

    def hidden_items_stored():
        return site.python(
            "from submissions.models import Prediction\n"
            f"print(Prediction.objects.filter(run__submission={report['id']}, "
            "run__kind='hidden').count())"
        )

    with site.process("worker", "--slots", "1"):
        wait_for(lambda: hidden_items_stored() == 3, 90, "the hidden run")
        assert site.json("cancel", report["id"])["state"] == "cancelled"
        wait_for(lambda: not containers(site, engine), 30, "the container's removal")
    assert api.get("account/").json()["hidden_runs_left"]["causal"] == 9
    assert "Traceback" not in site.log
