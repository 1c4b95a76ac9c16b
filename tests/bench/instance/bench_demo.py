"""The whole demo, with containers and the public data, against the first release's."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import docker

from tests.bench.support.measuring import Measurement
from tests.bench.support.release import ROOT, check_out_release
from tests.support.servers import images, services

EMPTY_BOARDS = """
    SELECT count(*) FROM leaderboard_board AS board
    JOIN benchmarks_split AS split ON split.id = board.split_id
    WHERE NOT EXISTS (
        SELECT 1 FROM submissions_run AS run
        JOIN benchmarks_splitversion AS version ON version.id = run.version_id
        WHERE version.split_id = split.id AND run.setting = board.setting AND state = 'finished'
    )
"""


def time_demo(code, module, home):
    """Give its seconds and its runs. Each demo has an engine of its own, with no built image."""
    with services.docker_engine() as address, closing(docker.DockerClient(address)) as client:
        env = os.environ | {
            "DOCKER_HOST": address,
            "BLAMEBOARD_HOME": str(home),
            "BLAMEBOARD_BASE_IMAGE": images.import_python_base(client),
        }
        argv = [sys.executable, "-c", f"from {module} import main; main()"]
        argv += ["demo", "--no-serve", "--without-models", "--json"]
        began = time.perf_counter()
        done = subprocess.run(argv, cwd=code, env=env, capture_output=True, text=True)
        seconds = time.perf_counter() - began
    assert done.returncode == 0 and json.loads(done.stdout)["sandboxed"], done.stderr
    with closing(sqlite3.connect(home / "db.sqlite3")) as database:
        assert database.execute(EMPTY_BOARDS).fetchone() == (0,)
        return seconds, *database.execute("SELECT count(*) FROM submissions_run").fetchone()


def measure(folder):
    services.program("docker")
    if not os.environ.get("BLAMEBOARD_DATA"):
        raise services.Unavailable("BLAMEBOARD_DATA is not set")
    release = check_out_release(folder / "release")
    now, runs = time_demo(ROOT, "blameboard.cli.main", folder / "now")
    then, runs_then = time_demo(release, "leaderboard.cli.main", folder / "then")
    detail = f"{now:.0f} s for {runs} runs, and {then:.0f} s for {runs_then} in 0.1.0"
    yield Measurement("the demo's time", now / then, 0.5, "x", detail)
