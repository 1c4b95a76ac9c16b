"""Settings: what is logged, and how."""

import logging

from celery.signals import setup_logging

from benchmarks.errors import InputError
from leaderboard.site.environment import env

_format = env.str("LOG_FORMAT", "").lower() or "plain"
if _format not in ("json", "plain"):
    raise InputError(f"BLAMEBOARD_LOG_FORMAT must be json or plain, not {_format!r}.")
_level = env.str("LOG_LEVEL", "").upper() or "WARNING"
if _level not in logging.getLevelNamesMapping():
    raise InputError(f"BLAMEBOARD_LOG_LEVEL must be INFO, WARNING or the like, not {_level!r}.")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "()": "leaderboard.site.log_records.PlainLines",
            "fmt": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        },
        "json": {
            "()": "leaderboard.site.log_records.JsonLines",
            "fmt": "%(levelname)s %(name)s %(process)d %(message)s",
            "rename_fields": {"levelname": "level", "name": "logger", "exc_info": "traceback"},
            "timestamp": "time",
        },
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": _format}},
    "root": {"handlers": ["stderr"], "level": _level},
    "loggers": {
        "django.request": {"level": "ERROR"},
        "gunicorn.error": {"handlers": ["stderr"], "propagate": False},
        # At DEBUG these quote whole requests, signatures and all.
        **{name: {"level": "WARNING"} for name in ("boto3", "botocore", "s3transfer", "docker")},
    },
}


@setup_logging.connect
def _leave_logging_alone(**_: object) -> None:
    """With a receiver, Celery sets no level or format of its own."""
    logging.captureWarnings(True)  # As it would have.
