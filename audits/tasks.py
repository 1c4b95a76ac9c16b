from celery import shared_task

from audits.jobs import audit_beside_others
from submissions.waking import wake_pipeline


@shared_task
def audit() -> None:
    while audit_beside_others():
        wake_pipeline()
