from celery import shared_task
from django.core.management import call_command

from leaderboard import pipeline
from leaderboard.site.celery import prune_broker
from submissions.uploads import discard_stale


@shared_task
def advance() -> None:
    pipeline.advance()


@shared_task
def tidy() -> None:
    discard_stale()
    prune_broker()
    call_command("clearsessions")
