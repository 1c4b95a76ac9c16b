"""The part of the run overhead benchmark that runs inside an instance."""

import json
import subprocess
from pathlib import Path

from leaderboard.site.embedded_broker import prepare_broker
from submissions.models import Run, Team
from submissions.runs.execution import work_once
from submissions.runs.jobs import remaining_jobs
from tests.bench.support.measuring import interleaved_medians, seconds_of
from tests.support.site import make_member, submit_archive

REPEATS = 5


def compare(archive, image, items):
    """Median seconds of a hidden run, and of `docker run -i`. The engine has the image for both."""
    prepare_broker()
    member, archive = make_member(), Path(archive)
    Team.objects.update(hidden_run_quota=REPEATS + 1)
    lines = archive.with_name("lines.jsonl")

    def ours():
        submission = submit_archive(member, archive.read_bytes(), settings=["with-answer"])
        run = submission.runs.get(kind=Run.Kind.HIDDEN)
        requests = ({"id": job.id, **next(job.converse())} for job in remaining_jobs(run))
        lines.write_text("".join(json.dumps(request) + "\n" for request in requests))
        assert work_once() and work_once()  # The dev check and the dev split.
        seconds = seconds_of(work_once)
        assert run.predictions.filter(error="").count() == items
        assert len(run.scores.get().marks["step"]) == items
        return seconds

    def run_bare():
        argv = ["docker", "run", "-i", "--rm", "--pull=never", "--network=none", image]
        with lines.open("rb") as stdin:
            assert subprocess.check_output(argv, stdin=stdin).count(b"\n") == items

    return interleaved_medians(ours, lambda: seconds_of(run_bare), repeats=REPEATS)
