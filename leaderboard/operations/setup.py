"""Taking an instance from an empty folder to one that accepts submissions. Safe to repeat."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from audits.gates import blocked_items
from audits.models import SecondLabel
from audits.scheduling import import_second_labels
from benchmarks import downloads
from benchmarks.catalogue import AGENTRX, WHO_AND_WHEN
from benchmarks.catalogue.agentrx import RootCause
from benchmarks.catalogue.base import Benchmark
from benchmarks.errors import InputError
from benchmarks.formats.loading import load_traces
from benchmarks.models import Split
from benchmarks.splits.importing import import_benchmark
from benchmarks.splits.names import CAUSAL_SLUG
from benchmarks.splits.scripted import (
    CAUSAL,
    GENERATED_TRACKS,
    choose_new_size,
    import_causal,
    import_causal_track,
)
from benchmarks.splits.task_files import instance_tasks, store_tasks
from benchmarks.tracks import Track
from leaderboard.models import Board
from leaderboard.pipeline import catch_up
from submissions.models import ResourceClass, User

Say = Callable[[str], None]


def fill(data: Path | None, say: Say, *, download: bool = True) -> None:
    """Add the built-in splits that are missing, audit them, and say what there is."""
    add_built_in(data, say, download=download)
    say("Auditing…")
    catch_up()
    for split in Split.objects.all():
        version, blocked = split.version, len(blocked_items(split.version))
        left_out = f"; {blocked} left out until their flags are reviewed" if blocked else ""
        say(f"  {split.title}: {version.item_count} items, version {version.number}{left_out}")


def add_built_in(data: Path | None, say: Say, *, download: bool = True) -> None:
    """Add whichever of the built-in splits and the first resource class are missing.

    Each step looks for its own result, and stores all of it or none. So the next call
    completes one that was interrupted anywhere.
    """
    if not ResourceClass.objects.exists():
        ResourceClass.objects.create(name="standard")
    if data or not has_benchmark(WHO_AND_WHEN):
        _add_who_and_when(data, say, download)
    _add_causal(say, download)
    for track in GENERATED_TRACKS:
        _add_track(track, say)
    _add_agentrx()
    Board.objects.update(sources="")  # An upgrade may rank or render them anew.


def public_data(name: str) -> Path | None:
    public = os.environ.get("BLAMEBOARD_DATA")
    return Path(public, name) if public and Path(public, name).is_dir() else None


def _fetched(download: Callable[[Path], Path] | Literal[False], name: str, say: Say) -> Path | None:
    if not download:
        return None
    say(f"Downloading {name}…")
    try:
        return download(settings.HOME / "downloads")
    except InputError as error:
        say(str(error))
        return None


def _add_causal(say: Say, download: bool) -> None:
    if not Split.objects.filter(slug=CAUSAL_SLUG).exists():
        _add_tasks(say, download)
        say("Generating the causal splits, and proving their labels by replay…")
        import_causal(settings.CAUSAL_ITEMS, instance_tasks())
    try:
        store_tasks()
    except OSError as error:
        raise InputError(f"The benchmark tasks cannot be stored: {error}") from error


def _add_track(track: Track, say: Say) -> None:
    """Make a track's split, or a new version of it if the track has new rules."""
    split = Split.objects.filter(benchmark=CAUSAL, track=track.name, is_hidden=True).first()
    if split is None:
        say(f"Generating the {track.title.lower()} splits…")
        import_causal_track(track, settings.TRACK_ITEMS, instance_tasks())
    elif split.version.track_version != track.version:
        say(f"The {track.title.lower()} track has new rules: its entries will need a new run…")
        import_causal_track(track, choose_new_size(split), instance_tasks())


def has_benchmark(benchmark: Benchmark) -> bool:
    return Split.objects.filter(benchmark=benchmark.title, labels_are_public=True).exists()


def add_benchmark(benchmark: Benchmark, folder: Path | None, say: Say) -> list[Split]:
    """Add a published benchmark from a folder, BLAMEBOARD_DATA or its download, and audit it.

    Only a folder makes new versions: a download may have fewer files than were given before.
    """
    if folder is None and has_benchmark(benchmark):
        say(f"{benchmark.title} is here already. Name a folder to make a new version from it.")
    else:
        folder = folder or public_data(benchmark.name) or _download_benchmark(benchmark, say)
        if not folder.is_dir():
            raise InputError(f"{folder} is no folder. Name a checkout of {benchmark.url}.")
        traces, labels = benchmark.read(folder), benchmark.read_second_labels(folder)
        import_benchmark(benchmark, traces)
        _add_second_labels(labels)
    say("Auditing…")
    catch_up()
    return list(Split.objects.filter(benchmark=benchmark.title, labels_are_public=True))


def _download_benchmark(benchmark: Benchmark, say: Say) -> Path:
    if benchmark.pin is None:
        raise InputError(
            f"{benchmark.title} has no checked download. Clone {benchmark.url}, and name that "
            "folder."
        )
    say(f"Downloading {benchmark.title}…")
    return downloads.download(benchmark.pin, settings.HOME / "downloads")


def _add_agentrx() -> None:
    if (folder := public_data(AGENTRX.name)) is None:
        return
    if not has_benchmark(AGENTRX):
        import_benchmark(AGENTRX, AGENTRX.read(folder))
    _add_second_labels(AGENTRX.read_second_labels(folder))


def _add_second_labels(labels: dict[str, RootCause]) -> None:
    # A label that is there stays, as a maintainer may have imported a corrected one.
    for question_id in SecondLabel.objects.values_list("question_id", flat=True):
        labels.pop(question_id, None)
    if labels:
        import_second_labels(labels)


def _add_tasks(say: Say, download: bool) -> None:
    """Copied into the home, since replaying a trace needs them for as long as it is shown."""
    folder = public_data("tasks") or _fetched(
        download and downloads.download_tasks, "benchmark tasks", say
    )
    if folder is None:
        say("Going on without GSM8K and τ²-bench: the causal suite has three families of its own.")
        return
    with TemporaryDirectory(dir=settings.TASKS_FOLDER.parent) as scratch:
        draft = Path(scratch, "new")
        draft.mkdir()
        for file in filter(Path.is_file, folder.rglob("*")):
            copy = draft / file.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(file.read_bytes())  # Not its mode, which may be read-only.
        with suppress(FileNotFoundError):
            settings.TASKS_FOLDER.rename(Path(scratch, "old"))
        draft.rename(settings.TASKS_FOLDER)


def _add_who_and_when(folder: Path | None, say: Say, download: bool) -> None:
    folder = folder or public_data(WHO_AND_WHEN.name)
    fetch = partial(downloads.download, WHO_AND_WHEN.pin)
    folder = folder or _fetched(download and fetch, WHO_AND_WHEN.title, say)
    if folder is None:
        say("Going on without Who&When. To add it, run this again with --data FOLDER.")
        return
    if folder.is_file():
        raise InputError(
            f"{folder} is a file, and --data takes the Who&When folder. Import other traces "
            "with `blameboard import-split`."
        )
    import_benchmark(WHO_AND_WHEN, load_traces(folder))


def add_maintainer(username: str, email: str, password: str) -> User:
    user = User(username=username, email=email, is_staff=True)
    user.set_password(password)
    try:
        user.full_clean()
        validate_password(password, user)
    except ValidationError as error:
        raise InputError(f"No account was made. {' '.join(error.messages)}") from error
    user.save()
    return user
