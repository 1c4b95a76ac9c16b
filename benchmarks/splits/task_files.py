"""The benchmark tasks that generated splits draw on, shared between an instance's hosts."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile, ZipInfo

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

STORED_TASKS = "tasks/format-1.zip"


def instance_tasks() -> Path | None:
    """The benchmark tasks that this instance's causal traces were generated from."""
    folder: Path = settings.TASKS_FOLDER
    if not folder.is_dir() and default_storage.exists(STORED_TASKS):
        with TemporaryDirectory(dir=folder.parent) as scratch:
            with default_storage.open(STORED_TASKS) as file, ZipFile(file) as archive:
                archive.extractall(draft := Path(scratch, folder.name))
            try:
                draft.rename(folder)
            except OSError:
                if not folder.is_dir():  # Else another process was quicker.
                    raise
    return folder if folder.is_dir() else None


def store_tasks() -> None:
    """Put this host's benchmark tasks where other hosts find them."""
    folder: Path = settings.TASKS_FOLDER
    if not (files := sorted(filter(Path.is_file, folder.rglob("*")))):
        return
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for file in files:
            archive.writestr(ZipInfo(file.relative_to(folder).as_posix()), file.read_bytes())
    if default_storage.exists(STORED_TASKS):
        with default_storage.open(STORED_TASKS) as stored:
            if stored.read() == packed.getvalue():
                return
        default_storage.delete(STORED_TASKS)
    default_storage.save(STORED_TASKS, ContentFile(packed.getvalue()))
