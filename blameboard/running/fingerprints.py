"""Tell one version of a method from another, so that no result outlives the code that gave it."""

import hashlib
from functools import cache
from pathlib import Path

from benchmarks.errors import InputError
from blameboard.running.method_sources import Source, classify_method, engine, prepare_image

# Any other file may be read by the method, and a needless run is better than a stale result.
WRITTEN_BY_RUNS = {".log", ".out", ".err", ".pyc", ".calls"}
_JOURNAL_START = b'{"format": 1, "id": '


def identify_code(method: str) -> object:
    """Give JSON that changes with any of the method's files."""
    source, path = classify_method(method), Path(method)
    if source is Source.BUNDLED:
        return method
    if source is Source.IMAGE:
        with engine("An image needs one.") as client:
            return prepare_image(client, method)
    try:
        if source is Source.ARCHIVE:
            return _digest_file(path)
        files = (file for file in path.rglob("*") if _is_part(file, path))
        return {file.relative_to(path).as_posix(): _digest_file(file) for file in files}
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}.") from None


def _is_part(file: Path, folder: Path) -> bool:
    """Leave out what a run may write into the folder: logs, its journal, a shell's redirection."""
    if any(part.startswith(".") for part in file.relative_to(folder).parts):
        return False
    if file.suffix.lower() in WRITTEN_BY_RUNS or not file.is_file():
        return False
    with file.open("rb") as content:
        return content.read(len(_JOURNAL_START)) not in (b"", _JOURNAL_START)


def _digest_file(file: Path) -> str:
    facts = file.stat()
    return _digest_version(file.resolve(), facts.st_size, facts.st_ctime_ns)


@cache  # Each cell of a grid asks, and weights take seconds to read.
def _digest_version(file: Path, size: int, changed_at: int) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
