"""Telling the pipeline that something may be ready."""

import logging
import time

from celery import current_app
from django.db import transaction
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)


def wake_pipeline() -> None:
    """By name, as the pipeline is a higher app. A lost message only waits for its next round."""
    transaction.on_commit(_send, robust=True)


def _send() -> None:
    try:
        current_app.send_task("leaderboard.tasks.advance", [time.time()], retry=False)
    except OperationalError as error:
        logger.warning("The broker does not answer: %s", error)
