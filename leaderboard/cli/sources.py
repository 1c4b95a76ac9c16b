"""What a METHOD argument names: a folder, an image archive, a bundled method or an image."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.errors import InputError
from leaderboard.cli.output import err
from methods.catalog import BUNDLED, write_folder

if TYPE_CHECKING:
    from docker import DockerClient

METHOD_HELP = (
    f"A folder with a Dockerfile, an image, an image archive, or one of: {', '.join(BUNDLED)}."
)
MAX_IMAGE_BYTES = 10 * 10**9  # An instance's default.
_IMAGE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:/@-]{0,400}")
_FILE_SUFFIXES = (".tar", ".tgz", ".gz", ".xz", ".zst", ".zip", ".py", "/")


class Source(Enum):
    FOLDER = auto()
    ARCHIVE = auto()
    BUNDLED = auto()
    IMAGE = auto()


def source_of(method: str) -> Source:
    """A path comes before a bundled method of that name, and that before an image."""
    path = Path(method)
    try:
        is_folder, is_file = bool(method) and path.is_dir(), path.is_file()
        if is_folder and (path / "Dockerfile").is_file():
            return Source.FOLDER
    except OSError as error:
        raise InputError(f"{method}: {error.strerror}.") from None
    if is_file and (path.suffix in (".py", ".sh") or path.name == "Dockerfile"):
        raise InputError(f"{method} is a source file. Name the folder that holds the Dockerfile.")
    if is_file:
        return Source.ARCHIVE
    if method in BUNDLED:
        return Source.BUNDLED
    if is_folder:
        raise InputError(
            f"{method} has no Dockerfile. `blameboard init` writes one. "
            f"If you meant the image of that name, add its tag: {path.name}:latest."
        )
    if method.endswith(_FILE_SUFFIXES) or not _IMAGE_NAME.fullmatch(method):
        raise InputError(f"{method}: no such file or folder. {METHOD_HELP}")
    return Source.IMAGE


@contextmanager
def archive_of(method: str, *, platform: str | None = None) -> Iterator[Path]:
    """An image archive of the method, for as long as the block runs."""
    if source_of(method) is Source.ARCHIVE:
        yield Path(method)
        return

    from sandbox.images import save_image

    with tempfile.TemporaryDirectory(prefix="blameboard-") as folder:
        archive = Path(folder, "image.tar")
        with engine("An image archive can be submitted with no engine.") as client:
            image = image_of(client, method, platform=platform)
            err.print(f"Saving the image of {method}")
            save_image(client, image, archive)
        yield archive


@contextmanager
def engine(alternative: str) -> Iterator["DockerClient"]:
    """The user's own engine. Its faults are theirs to mend, so they are told as bad input."""
    from sandbox.engine import EngineUnavailable, connect
    from sandbox.outcomes import PlatformFault

    try:
        client = connect()
    except EngineUnavailable as error:
        raise InputError(f"{error}\n{alternative}") from None
    try:
        yield client
    except PlatformFault as error:
        raise InputError(f"The container engine failed, not the method: {error}") from None
    finally:
        client.close()


def image_of(client: "DockerClient", method: str, *, platform: str | None = None) -> str:
    """The engine's id of the method's image, which is built or loaded if need be."""
    source = source_of(method)
    if source is Source.IMAGE:
        return _find(client, method)
    if source is Source.ARCHIVE:
        return _load(client, Path(method))

    from sandbox.building import build_folder

    err.print(f"Building {method}")
    if source is Source.FOLDER:
        return build_folder(client, Path(method), platform=platform, log=_show_build)
    with tempfile.TemporaryDirectory(prefix="blameboard-") as folder:
        write_folder(method, Path(folder))
        return build_folder(client, Path(folder), platform=platform)


def _show_build(line: str) -> None:
    if line.strip():
        err.print(f"  {line.rstrip()}", style="dim")


def _find(client: "DockerClient", name: str) -> str:
    from docker.errors import NotFound

    from sandbox.engine import engine_faults

    with engine_faults(f"look up {name}"), suppress(NotFound):
        return str(client.images.get(name).id)
    raise InputError(
        f"{name} is no file, folder or bundled method ({', '.join(BUNDLED)}), and the engine "
        "has no such image. If it is an image, build or pull it first."
    )


def _load(client: "DockerClient", archive: Path) -> str:
    from sandbox.archives import inspect_archive
    from sandbox.engine import engine_platform
    from sandbox.images import ensure_image

    err.print(f"Checking {archive}")
    platform = engine_platform(client)
    try:
        with archive.open("rb") as stream:
            info = inspect_archive(stream, platform=platform, max_bytes=MAX_IMAGE_BYTES)
        return ensure_image(client, info.digest, platform, lambda: archive.open("rb"), owner="try")
    except InputError as error:
        raise InputError(f"{archive}: {error}") from None
    except OSError as error:
        raise InputError(f"{archive}: {error.strerror}.") from None
