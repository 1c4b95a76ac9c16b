#!/usr/bin/env python
"""Django's commands, for development. Operators use `blameboard`."""

import os

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "leaderboard.site.settings")
    execute_from_command_line()
