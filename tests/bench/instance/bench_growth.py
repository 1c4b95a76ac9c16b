"""Eight boards with 500 submissions, against the first release's with 10; and an idle server."""

import json
import subprocess
import sys
import time
from pathlib import Path

import psutil

from tests.bench.support.measuring import Measurement
from tests.bench.support.release import ROOT, check_out_release
from tests.support.servers.instances import Instance

SCRIPT = (Path(__file__).parents[1] / "support/growing.py").read_text()
TARGETS = {
    "stored": ("storage for one more submission", 3, "MB"),
    "publishing": ("processor time to publish it", 3, "s"),
    "idle": ("an idle pass of the pipeline", 1.5, "s"),
    "queue": ("a page of the review queue, with 2,000 flags", 2, "s"),
}
IDLE_SECONDS = 30


def grow(code, home, submissions):
    argv = [sys.executable, "-c", SCRIPT, str(submissions)]
    return json.loads(subprocess.check_output(argv, cwd=code, env=Instance(home).env))


def measure(folder):
    release = check_out_release(folder / "release")
    then, now = grow(release, folder / "then", 10), grow(ROOT, folder / "now", 500)
    for key, (what, limit, unit) in TARGETS.items():
        detail = f"{now[key]:.3f} {unit} at 500, and {then[key]:.3f} {unit} in 0.1.0 at 10"
        yield Measurement(what, now[key] / then[key], limit, "x", detail)
    first, *_, last = now["kept"]
    detail = f"{last:.1f} MB after {len(now['kept'])}, and {first:.1f} MB after one"
    yield Measurement("memory kept by reading old publications", last / first, 2.5, "x", detail)
    yield measure_idling(Instance(folder / "now"))


def measure_idling(site):
    with site.serving() as server:
        time.sleep(25)  # Its workers start, and the first round looks at everything.
        processes = [psutil.Process(server.pid), *psutil.Process(server.pid).children(True)]
        before = sum(sum(process.cpu_times()[:2]) for process in processes)
        time.sleep(IDLE_SECONDS)
        used = sum(sum(process.cpu_times()[:2]) for process in processes) - before
    detail = f"{len(processes)} processes, for {IDLE_SECONDS} s, with those 500 submissions"
    return Measurement("an idle `serve`, of one core", 100 * used / IDLE_SECONDS, 3, "%", detail)
