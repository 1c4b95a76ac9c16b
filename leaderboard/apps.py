from importlib import import_module

from django.apps import AppConfig


class LeaderboardConfig(AppConfig):
    name = "leaderboard"

    def ready(self) -> None:
        # Not in the package's __init__, which commands that need no server import too.
        import_module("leaderboard.site.celery")
