"""Taking an instance from an empty folder to one that accepts submissions. Safe to repeat."""

import os
from collections.abc import Callable
from pathlib import Path

from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from benchmarks.downloads import download_who_and_when
from benchmarks.errors import InputError
from benchmarks.formats.loading import load_traces
from benchmarks.importing import CAUSAL_SLUG, WHO_AND_WHEN, import_causal, import_who_and_when
from benchmarks.models import Split
from leaderboard.pipeline import refresh_boards
from submissions.models import ResourceClass, User

Say = Callable[[str], None]


def fill(data: Path | None, say: Say, *, download: bool = True) -> None:
    """Add whichever of the built-in splits and the first resource class are missing."""
    if not ResourceClass.objects.exists():
        ResourceClass.objects.create(name="standard")
    if data or not Split.objects.filter(benchmark=WHO_AND_WHEN).exists():
        _add_who_and_when(data, say, download)
    if not Split.objects.filter(slug=CAUSAL_SLUG).exists():
        say("Generating the causal splits, and proving their labels by replay…")
        import_causal(settings.CAUSAL_ITEMS)
    refresh_boards()
    for split in Split.objects.all():
        say(f"  {split.title}: {split.version.item_count} items, version {split.version.number}")


def _add_who_and_when(folder: Path | None, say: Say, download: bool) -> None:
    if folder is None and (public := os.environ.get("BLAMEBOARD_DATA")):
        folder = found if (found := Path(public, "who-and-when")).is_dir() else None
    if folder is None and download:
        say("Downloading Who&When…")
        try:
            folder = download_who_and_when(settings.HOME / "downloads")
        except InputError as error:
            say(str(error))
    if folder is None:
        say("Going on without Who&When. To add it, run this again with --data FOLDER.")
        return
    if folder.is_file():
        raise InputError(
            f"{folder} is a file, and --data takes the Who&When folder. Import other traces "
            "with `blameboard import-split`."
        )
    import_who_and_when(load_traces(folder))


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
