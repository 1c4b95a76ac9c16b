"""What a worker does: claim a run, put its items through the method, store what comes back."""

import logging
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import gettempdir

from django.conf import settings
from django.db import close_old_connections
from docker import DockerClient

from benchmarks.errors import InputError
from methods.catalog import local_command
from sandbox.containers import ContainerLauncher
from sandbox.engine import EngineUnavailable, connect
from sandbox.images import ensure_image
from sandbox.limits import Limits
from sandbox.outcomes import Ending, PlatformFault
from sandbox.processes import ProcessLauncher
from sandbox.runner import Launcher, run_jobs
from submissions.blobs import open_parts
from submissions.models import Run
from submissions.runs import leases, transitions
from submissions.runs.jobs import remaining_jobs
from submissions.runs.recorder import Recorder

logger = logging.getLogger(__name__)

INSTANCE_LABEL, LEASE_LABEL = "blameboard.instance", "blameboard.lease"


def work_once() -> bool:
    """Execute the next run, if there is one that this worker can."""
    with ExitStack() as stack:
        try:
            client = connect()
            stack.callback(client.close)
        except EngineUnavailable:
            client = None
        if run := leases.claim(has_engine=client is not None):
            execute(run, client)
        return run is not None


def execute(run: Run, client: DockerClient | None) -> None:
    """Whatever goes wrong on our side puts the run back in the queue, and is never scored."""
    try:
        with leases.heartbeat(run) as lost:
            try:
                launcher = _launcher(run, client)
            except InputError as error:
                transitions.reject_image(run, str(error))
                return
            recorder = Recorder(run)

            def interrupted() -> bool:
                recorder.flush_if_due()
                return lost.is_set()

            try:
                ending = run_jobs(
                    launcher,
                    remaining_jobs(run),
                    recorder.add,
                    before_first_item=partial(leases.update, run, has_sent=True),
                    interrupted=interrupted,
                )
            finally:
                recorder.flush()
            if ending is not Ending.INTERRUPTED:
                transitions.finish(run, ending)
    except leases.LeaseLost:
        logger.info("Gave up %s: it was cancelled or handed on.", run)
    except Exception as error:
        logger.error(
            "%s will resume: %s", run, error, exc_info=not isinstance(error, PlatformFault)
        )
        close_old_connections()
        leases.release(run, f"{type(error).__name__}: {error}")
    finally:
        leases.release(run)  # Still held only if the worker is being stopped.


def _launcher(run: Run, client: DockerClient | None) -> Launcher:
    limits = Limits(**run.submission.limits)
    limits = replace(limits, run_seconds=max(0.0, limits.run_seconds - run.seconds))
    if (image := run.submission.image) is None:
        command = local_command(run.submission.bundled)
        return ProcessLauncher(command, Path(gettempdir()), limits, seed=run.seed)
    assert client is not None
    engine_id = ensure_image(
        client,
        image.digest,
        image.platform,
        partial(open_parts, image.parts),
        owner=settings.INSTANCE_ID,
    )
    return ContainerLauncher(
        client,
        engine_id,
        limits,
        seed=run.seed,
        labels={INSTANCE_LABEL: settings.INSTANCE_ID, LEASE_LABEL: str(run.lease)},
        runtime=settings.CONTAINER_RUNTIME,
    )
