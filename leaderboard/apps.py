import gc
from importlib import import_module

from django.apps import AppConfig


class LeaderboardConfig(AppConfig):
    name = "leaderboard"

    def ready(self) -> None:
        # One parsed trace is hundreds of objects, so at the default of 700 the collector runs
        # for nearly every item, and takes a sixth of a quick run.
        gc.set_threshold(10_000)
        # Not in the package's __init__, which commands that need no server import too.
        import_module("leaderboard.site.celery")
