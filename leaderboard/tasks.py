from celery import shared_task
from django.conf import settings
from django.core.management import call_command

from leaderboard import pipeline
from leaderboard.site.embedded_broker import prune_broker
from submissions.intake.uploads import discard_stale
from submissions.web.repeats import forget_sent_forms

_pacer = pipeline.Pacer(longest_rest=5)
_rounds = pipeline.Rounds(sweep_seconds=10 * settings.LEASE_SECONDS)


@shared_task
def advance(asked_at: float | None = None) -> None:
    _pacer.run(_rounds.run, asked_at)


@shared_task
def tidy() -> None:
    discard_stale()
    forget_sent_forms()
    prune_broker()
    call_command("clearsessions")
