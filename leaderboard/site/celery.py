"""The Celery app. Messages only wake workers: the database says what there is to do."""

import os

from celery import Celery
from django.conf import settings
from kombu.transport import TRANSPORT_ALIASES

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "leaderboard.site.settings")

AUDIT_QUEUE, CONTROL_QUEUE, SANDBOX_QUEUE = "audit", "control", "sandbox"
JUDGE_QUEUE, MAIL_QUEUE, PLAY_QUEUE = "judge", "mail", "play"
QUEUES = (CONTROL_QUEUE, SANDBOX_QUEUE, AUDIT_QUEUE, JUDGE_QUEUE, MAIL_QUEUE, PLAY_QUEUE)
ADVANCE_SECONDS = settings.LEASE_SECONDS / 6

# By name, so that only a process that connects loads SQLAlchemy.
TRANSPORT_ALIASES["sqla"] = "leaderboard.site.embedded_broker:QuietTransport"

app = Celery("blameboard")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.update(
    task_default_queue=CONTROL_QUEUE,
    task_routes={
        "submissions.tasks.work": {"queue": SANDBOX_QUEUE},
        "audits.tasks.audit": {"queue": AUDIT_QUEUE},
        "audits.tasks.ask_model_auditor": {"queue": JUDGE_QUEUE},
        "judges.tasks.*": {"queue": JUDGE_QUEUE},
        "submissions.tasks.notify": {"queue": MAIL_QUEUE},
        "leaderboard.playing.tasks.play": {"queue": PLAY_QUEUE},
    },
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    # It concerns no task of ours, as all are acknowledged early. Left unset, it draws a warning.
    worker_cancel_long_running_tasks_on_connection_loss=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    beat_schedule={
        "advance": {
            "task": "leaderboard.tasks.advance",
            "schedule": ADVANCE_SECONDS,
            "options": {"expires": ADVANCE_SECONDS},  # By then the next one has come.
        },
        "tidy": {"task": "leaderboard.tasks.tidy", "schedule": 600},
    },
)
app.autodiscover_tasks()
app.set_default()
