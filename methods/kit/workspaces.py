"""A writable copy of a script's folder, which knows what has been written since it was made."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

# Larger files, such as weights, are linked: scratch space is small.
MAX_COPIED_BYTES = 8 * 1024**2
MAX_READ_BYTES = 16 * 1024**2
LEFT_OUT = (".git", ".venv", "__pycache__", "Who&When", "blameboard_adapter")
# Every file starts with this time, so that a write shows however coarse the clock is.
_LONG_AGO = 10**9


class Workspace:
    """`root`, with the files that it holds already and a copy of `folder`."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.root, self.folder, self.copy = root, folder, root / "method"
        _mirror(folder, self.copy, skip=root.parent.resolve())
        for path in self._files():
            os.utime(path, (_LONG_AGO, _LONG_AGO))

    def written(self) -> list[tuple[str, str]]:
        """The name and the new text of each text file written to, the oldest first."""
        times = {path: path.stat().st_mtime for path in self._files()}
        changed = sorted((time, path) for path, time in times.items() if time != _LONG_AGO)
        texts = [(str(path.relative_to(self.root)), self._new_text(path)) for _, path in changed]
        return [(name, text) for name, text in texts if "\0" not in text]

    @staticmethod
    def read(path: Path) -> str:
        """The file's end, where a result is."""
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - MAX_READ_BYTES))
            return file.read(MAX_READ_BYTES).decode("utf-8-sig", "replace")

    def _new_text(self, path: Path) -> str:
        """Of a log that was shipped and then appended to, only what was appended."""
        text = self.read(path)
        if self.copy in path.parents:
            shipped = self.folder / path.relative_to(self.copy)
            if shipped.is_file():
                return text.removeprefix(self.read(shipped)) or text
        return text

    def _files(self) -> list[Path]:
        paths = (Path(folder, name) for folder, _, names in os.walk(self.root) for name in names)
        return [
            path
            for path in paths
            if path.is_file() and not path.is_symlink() and path.suffix != ".pyc"
        ]


def _mirror(source: Path, target: Path, skip: Path) -> None:
    target.mkdir()
    for path in source.iterdir():
        if path.name in LEFT_OUT or path == skip:
            continue
        copy = target / path.name
        if path.is_symlink() and not os.path.relpath(path.resolve(), source).startswith(".."):
            copy.symlink_to(os.path.relpath(path.resolve(), source))
        elif path.is_symlink() or (path / "pyvenv.cfg").exists():
            copy.symlink_to(path)
        elif path.is_dir():
            _mirror(path, copy, skip)
        elif path.is_file() and path.stat().st_size <= MAX_COPIED_BYTES:
            shutil.copyfile(path, copy)
            copy.chmod(path.stat().st_mode | 0o600)
        else:
            copy.symlink_to(path)
