from celery import shared_task

from audits.jobs import audit_what_is_due
from submissions.waking import wake_pipeline


@shared_task
def audit() -> None:
    if audit_what_is_due():
        wake_pipeline()
