"""How a run's method is started."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import gettempdir

from django.conf import settings
from docker import DockerClient

from methods.catalog import local_command
from sandbox.containers import ContainerLauncher
from sandbox.images import ensure_image
from sandbox.instances import Launcher
from sandbox.limits import Limits
from sandbox.processes import ProcessLauncher
from submissions.blobs import open_parts
from submissions.models import Run

INSTANCE_LABEL, LEASE_LABEL = "blameboard.instance", "blameboard.lease"


def launcher_for(run: Run, client: DockerClient | None) -> Launcher:
    """Raises InputError when the engine rejects the image itself."""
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
