"""The database, the broker and the storage, each tried as the instance uses it."""

import secrets
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, connections
from django.db.migrations.executor import MigrationExecutor

from leaderboard.operations.doctor.findings import Checked, Problem, examine
from leaderboard.site.celery import app
from leaderboard.site.embedded_broker import prepare_broker

WAIT_SECONDS = 4


def check_database() -> Checked:
    remedy = "Start the database, and check the address and password in BLAMEBOARD_DATABASE_URL."
    if connection.vendor == "sqlite":
        remedy = "Check the home's permissions and free space. If the file is damaged, restore it."
    return examine("database", _database, remedy)


def check_broker() -> Checked:
    remedy = (
        "Start the broker, and check the address and password in BLAMEBOARD_BROKER_URL. Without "
        "that variable, stop the instance and delete the home's broker.sqlite3: no work is lost."
    )
    return examine("broker", _broker, remedy)


def check_storage() -> Checked:
    remedy = (
        "Check the BLAMEBOARD_S3_ settings, that the bucket exists, and that its key may write, "
        f"read and delete. Without a bucket, check the rights and space of {settings.MEDIA_ROOT}."
    )
    return examine("storage", _storage, remedy)


def _database() -> str:
    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite" and not Path(name).exists():  # Connecting would make it.
        raise Problem(f"{name} does not exist.", "Run `blameboard setup`, or restore a backup.")
    with closing(connections["default"]):
        executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    if set(executor.loader.applied_migrations) - set(graph.nodes):
        raise Problem("It was migrated by a later release.", "Upgrade Blameboard on this host.")
    if plan := executor.migration_plan(graph.leaf_nodes()):
        raise Problem(f"Migrations not applied: {len(plan)}.", "Run `blameboard setup`.")
    return f"{connection.display_name} answers, and has every migration."


def _broker() -> str:
    prepare_broker()
    with app.connection_for_write(connect_timeout=WAIT_SECONDS) as broker:
        broker.ensure_connection(max_retries=0)
        with closing(broker.SimpleQueue("doctor", no_ack=True)) as queue:
            queue.put("probe", retry=False)
            queue.get(timeout=WAIT_SECONDS)
    return "A message was sent and received."


def _storage() -> str:
    content = secrets.token_bytes(32)
    name = default_storage.save(f"doctor-{secrets.token_hex(8)}", ContentFile(content))
    try:
        with default_storage.open(name) as file:
            if file.read() != content:
                raise OSError("a file came back changed")
    finally:
        default_storage.delete(name)
    if default_storage.exists(name):
        raise OSError(f"{name} is still there after it was deleted")
    return "A file was written, read and deleted."
