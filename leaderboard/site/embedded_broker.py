"""The broker in a SQLite file, which an instance uses unless it is given another."""

import sqlite3
from contextlib import closing
from functools import cached_property
from queue import Empty
from typing import Any

from django.conf import settings
from kombu import Queue
from kombu.transport.sqlalchemy import Channel, Transport
from sqlalchemy.orm import close_all_sessions

from leaderboard.site.celery import QUEUES, app

_WAITING = """
    SELECT 1 FROM kombu_message JOIN kombu_queue ON kombu_queue.id = queue_id
    WHERE visible = 1 AND name = ? LIMIT 1
"""


class QuietChannel(Channel):
    """Looks into the embedded broker by one plain read, which costs a fraction of a locked poll."""

    @cached_property
    def _peephole(self) -> sqlite3.Connection:
        return sqlite3.connect(settings.BROKER_FILE, timeout=20, check_same_thread=False)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        if _is_embedded() and not self._peephole.execute(_WAITING, [queue]).fetchall():
            raise Empty
        return super()._get(queue)


class QuietTransport(Transport):
    Channel = QuietChannel
    # As a transport option this would be passed on to SQLAlchemy, which refuses it.
    polling_interval = 0.2


def prepare_broker() -> None:
    """Create the embedded broker's tables and queues, which workers would race to create."""
    if not _is_embedded():
        return
    with closing(sqlite3.connect(settings.BROKER_FILE, timeout=20)) as database:
        database.execute("PRAGMA journal_mode=WAL")
    with app.connection_for_write() as connection:
        for queue in QUEUES:
            Queue(queue).declare(channel=connection.default_channel)


def close_broker() -> None:
    """Before a fork. Celery drops its own connections in the child, but not SQLAlchemy's."""
    close_all_sessions()
    for engine, _ in Channel._engines.values():
        engine.dispose()


def prune_broker() -> None:
    """The embedded broker never deletes a delivered message by itself."""
    if _is_embedded():
        with closing(sqlite3.connect(settings.BROKER_FILE, timeout=20)) as database, database:
            database.execute("DELETE FROM kombu_message WHERE NOT visible")


def _is_embedded() -> bool:
    return settings.CELERY_BROKER_URL.startswith(f"sqla+sqlite:///{settings.BROKER_FILE}")
