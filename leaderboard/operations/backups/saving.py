"""Making a backup, while the instance runs."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from benchmarks.errors import InputError
from benchmarks.splits.task_files import store_tasks
from leaderboard.operations.backups import tables
from leaderboard.operations.backups.archive import (
    FILES,
    INVENTORY,
    Inventory,
    Table,
    Writer,
    writing,
)
from leaderboard.site.home import (
    SECRETS,
    SECRETS_FILE,
    SETTINGS_FILE,
    read_earlier_seeds,
    read_settings,
    secrets_text,
)


def save_backup(path: Path) -> Inventory:
    if path.resolve().is_relative_to(settings.MEDIA_ROOT):
        raise InputError(f"{path} is among the files to be saved. Name a place outside them.")
    with writing(path) as writer:
        secrets = {name: getattr(settings, name.upper()) for name in SECRETS}
        writer.add(
            SECRETS_FILE, [secrets_text(secrets, read_earlier_seeds(settings.HOME)).encode()]
        )
        writer.add(SETTINGS_FILE, [read_settings(settings.HOME).encode()])
        with tables.snapshot():
            migrations, moment = _applied_migrations(), timezone.now()
            saved = list(_add_tables(writer, migrations))
        store_tasks()  # An earlier release kept them in the home alone.
        # After the rows: a file is stored before a row names it, and never changes.
        for name in stored_files():
            # One that has gone since is a dropped upload.
            with suppress(FileNotFoundError), default_storage.open(name) as file:
                writer.add(FILES + name, iter(partial(file.read, 1 << 20), b""))
        inventory = Inventory(
            release=version("blameboard"),
            created_at=moment,
            migrations=migrations,
            tables=saved,
            checksums=writer.checksums,
        )
        writer.add(INVENTORY, [inventory.model_dump_json(indent=1).encode()])
    return inventory


def stored_files(folder: str = "") -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (folder + name for name in sorted(files))
    for name in sorted(folders):
        yield from stored_files(f"{folder}{name}/")


def _applied_migrations() -> list[tuple[str, str]]:
    """The database's own, so that a new release can save it before upgrading it."""
    loader = MigrationLoader(connection)
    if not (applied := sorted(loader.applied_migrations)):
        raise InputError("The database is empty. Is BLAMEBOARD_DATABASE_URL the instance's?")
    if set(applied) - set(loader.graph.nodes):
        raise InputError("The database is from a later release. Back it up with that release.")
    return applied


def _add_tables(writer: Writer, migrations: list[tuple[str, str]]) -> Iterator[Table]:
    for label, model in sorted(tables.models_at(migrations).items()):
        rows = model._base_manager.count()
        table = Table(model=label, columns=tables.list_columns(model), rows=rows)
        writer.add(table.member, tables.dump_rows(model))
        yield table
