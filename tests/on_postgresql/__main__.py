"""`make test-postgresql`: every test that uses the database, on a private PostgreSQL server."""

import os
import subprocess
import sys

from tests.support.services import Unavailable, postgresql

OPTIONS = ["--ds=tests.on_postgresql.settings", "-p", "tests.on_postgresql.selection"]

try:
    with postgresql() as url:
        env = {**os.environ, "BLAMEBOARD_TEST_DATABASE": url}
        sys.exit(
            subprocess.call([sys.executable, "-m", "pytest", *OPTIONS, *sys.argv[1:]], env=env)
        )
except Unavailable as reason:
    sys.exit(f"PostgreSQL is needed: {reason}")
