"""Starting Django for the commands of an instance."""

import os

from benchmarks.errors import InputError
from leaderboard.site.home import create_home, home_folder, read_secrets


def open_instance(*, create: bool = False) -> None:
    """With `create`, make or upgrade the instance. Otherwise insist that it is ready."""
    import django
    from django.core.management import call_command
    from django.db import OperationalError, connection
    from django.db.migrations.executor import MigrationExecutor

    home = home_folder()
    if create:
        create_home(home)
    elif not all(read_secrets(home).values()):
        raise InputError(
            f"There is no instance in {home}. Run `blameboard setup`, or set BLAMEBOARD_HOME."
        )
    os.environ["BLAMEBOARD_HOME"] = str(home)
    os.environ["DJANGO_SETTINGS_MODULE"] = "leaderboard.site.settings"
    django.setup()
    try:
        executor = MigrationExecutor(connection)
    except OperationalError as error:
        raise InputError(f"The database does not answer: {error}") from error
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        if not create:
            raise InputError("The database is from an earlier release. Run `blameboard setup`.")
        call_command("migrate", verbosity=0)
