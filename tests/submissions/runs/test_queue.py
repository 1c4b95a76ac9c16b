import pytest
from django.utils import timezone

from submissions.models import ResourceClass, Worker
from submissions.runs import leases, queue
from tests.support.site import submit_archive
from tests.support.workers import report_of, work


@pytest.mark.parametrize(
    ("worker", "reason"),
    [
        ({"seen_at": timezone.now() - 2 * queue.WORKER_GONE_AFTER}, "No worker is running"),
        ({"engine_problem": "none answers"}, "container engine"),
        ({"gpus": 0}, "GPUs"),
        ({}, "a free worker"),
    ],
)
def test_a_waiting_submission_says_why(member, worker, reason):
    ResourceClass.objects.create(name="gpu", gpus=1)
    Worker.objects.create(**{"name": "w", "gpus": 1, "seen_at": timezone.now(), **worker})
    assert reason in report_of(submit_archive(member, resource_class="gpu")).message


def test_a_platform_fault_is_owned_but_not_quoted(submission):
    Worker.objects.create(name="w", seen_at=timezone.now())
    leases.release(leases.claim(has_engine=True), "a secret path")
    report = report_of(submission)
    assert "The platform had a fault" in report.message
    assert "secret" not in report.model_dump_json()


def test_places_go_by_arrival_with_dev_checks_first(member, submission):
    second = submit_archive(member)
    assert [report_of(each).queue_place for each in (submission, second)] == [1, 2]
    work(runs=1)
    assert [report_of(each).queue_place for each in (submission, second)] == [2, 1]
