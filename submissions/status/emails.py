"""The email that tells a team that a submission has ended. It holds only what its status does."""

import logging
from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.core.mail import EmailMessage
from django.db.models import F
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from submissions.models import Run, Submission, User, is_on_standby
from submissions.models.accounts import list_maintainers_addresses
from submissions.runs.secrecy.seals import under_way
from submissions.status.status import SubmissionStatus, describe_submission, make_overview
from submissions.status.visibility import all_submissions

logger = logging.getLogger(__name__)

# Doubles with each attempt. Far longer than a send can take, so it is the sender's lease too.
FIRST_RETRY = timedelta(minutes=5)
MAX_ATTEMPTS = 9


def due_notices() -> Iterator[tuple[Submission, SubmissionStatus]]:
    """A notice waits for the scores, which wait for the audit. On standby, all wait."""
    if is_on_standby():
        return
    waiting = (
        all_submissions()
        .filter(notice_due_at__lte=timezone.now())
        .exclude(pk__in=under_way().values("submission"))
    )
    for submission in waiting.order_by("notice_due_at"):
        if (status := describe_submission(submission)).ended:
            yield submission, status


def send_due_notices() -> None:
    for submission, status in due_notices():
        if not _claim(submission):
            continue
        try:
            _message(submission, status).send()
            if _has_run(status, Run.Withheld.HELD):
                _tell_maintainers(status).send()
        except OSError as error:  # Those of SMTP too.
            logger.warning("The end of submission %s was not mailed: %s", submission.pk, error)
            return  # The next would only wait for the same server.
        Submission.objects.filter(pk=submission.pk).update(notice_due_at=None)


def _claim(submission: Submission) -> bool:
    attempts = submission.notice_attempts
    retry_at = timezone.now() + FIRST_RETRY * 2**attempts if attempts + 1 < MAX_ATTEMPTS else None
    unclaimed = Submission.objects.filter(pk=submission.pk, notice_attempts=attempts)
    return bool(unclaimed.update(notice_attempts=F("notice_attempts") + 1, notice_due_at=retry_at))


def _has_run(status: SubmissionStatus, state: str) -> bool:
    return any(run.state == state for run in status.runs)


def _name_outcome(status: SubmissionStatus) -> str:
    if _has_run(status, Run.Withheld.EXCLUDED):
        return "was excluded"
    if _has_run(status, Run.Withheld.HELD):
        return "is held for a review"
    return "was cancelled" if status.state == "cancelled" else f"has {status.state}"


def _tell_maintainers(status: SubmissionStatus) -> EmailMessage:
    return EmailMessage(
        f"Blameboard: submission {status.id} waits for your review",
        "A check has flagged it, and its team gets no result until a maintainer decides.\n\n"
        f"{settings.SITE_URL}{reverse('review')}\n",
        to=list_maintainers_addresses(),
        headers={"Auto-Submitted": "auto-generated"},
    )


def _message(submission: Submission, status: SubmissionStatus) -> EmailMessage:
    """One message for all, so that a retry reaches nobody twice. With no reader, none is sent."""
    members = User.objects.filter(team=submission.method.team_id, is_active=True)
    readers = members.filter(wants_notices=True).exclude(email="")
    outcome = _name_outcome(status)
    name = " ".join(status.method.name.split())  # A header is one line.
    context = {
        "status": status,
        "runs": make_overview(status).runs,
        "outcome": outcome,
        "team": settings.SITE_URL + reverse("team"),
    }
    return EmailMessage(
        f"Blameboard: submission {status.id} ({name}) {outcome}",
        render_to_string("submissions/notice.txt", context),
        bcc=list(readers.values_list("email", flat=True)),
        headers={"To": "undisclosed-recipients:;", "Auto-Submitted": "auto-generated"},
    )
