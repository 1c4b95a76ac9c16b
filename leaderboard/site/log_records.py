"""What a log record may say: its task and run, and no hidden text or secret."""

import logging
import traceback
from collections.abc import Mapping
from copy import copy

from celery import current_task
from django.conf import settings
from django.db import InterfaceError, OperationalError
from kombu.exceptions import OperationalError as BrokerError
from pythonjsonlogger.json import JsonFormatter

from leaderboard.site.redaction import redact
from sandbox.outcomes import PlatformFault

# These speak of machines. Any other error may quote a trace, a label or a row.
QUOTABLE = (OSError, ImportError, PlatformFault, BrokerError, InterfaceError, OperationalError)
_STANDARD = set(vars(logging.makeLogRecord({})))
# A model among a message's arguments → the field that holds its key.
_FIELDS = {"submissions.Run": "run", "audits.Audit": "audit"}


class PlainLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return super().format(_safe(record))


class JsonLines(JsonFormatter):
    def format(self, record: logging.LogRecord) -> str:
        return super().format(_safe(record))


def _safe(record: logging.LogRecord) -> logging.LogRecord:
    record = copy(record)  # Other handlers are given the same one.
    error = record.exc_info[1] if record.exc_info else None
    fields = _fields(record)
    if isinstance(record.args, tuple):
        record.args = tuple(map(_shown, record.args))
    elif error and isinstance(record.args, Mapping) and "exc" in record.args:
        record.args = {**record.args, "exc": _describe(error)}  # Celery's failed task.
    message = str(_shown(record.msg)) if not record.args else record.getMessage()
    request = getattr(record, "request", None)
    if request and (match := getattr(request, "resolver_match", None)):
        # The path of an invitation or a reset link is a secret.
        fields["route"] = route = f"/{match.route}"
        message = message.replace(request.path, route)
    secrets = (settings.SECRET_KEY, settings.SPLIT_KEY, settings.CAUSAL_SEED)
    record.msg, record.args = redact(message, secrets), None
    if error:
        record.exc_info, record.exc_text = None, redact(_traceback(error), secrets)
    for extra in vars(record).keys() - _STANDARD - {"status_code", "message", "asctime"}:
        delattr(record, extra)  # Libraries attach whole requests and tracebacks.
    vars(record).update(fields)
    return record


def _fields(record: logging.LogRecord) -> dict[str, object]:
    fields: dict[str, object] = {}
    if current_task:
        fields |= {"task": current_task.name, "task_id": current_task.request.id}
    for value in record.args if isinstance(record.args, tuple) else ():
        if name := _FIELDS.get(getattr(getattr(value, "_meta", None), "label", "")):
            row = vars(value)
            fields[name] = row["id"]
            fields |= {
                key: row[f"{key}_id"] for key in ("run", "submission") if row.get(f"{key}_id")
            }
    return fields


def _shown(value: object) -> object:
    return _describe(value) if isinstance(value, BaseException) else value


def _describe(error: BaseException) -> str:
    kind = type(error).__name__
    return f"{kind}: {error}" if isinstance(error, QUOTABLE) else kind


def _traceback(error: BaseException) -> str:
    chain = [error]
    while True:
        last = chain[-1]
        cause = last.__cause__ or (None if last.__suppress_context__ else last.__context__)
        if cause is None or cause in chain:
            break
        chain.append(cause)
    return "\n\n".join(
        "Traceback (most recent call last):\n"
        f"{''.join(traceback.format_tb(each.__traceback__))}{_describe(each)}"
        for each in reversed(chain)
    )
