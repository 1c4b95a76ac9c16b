"""Read whatever `--data` names."""

import os
from pathlib import Path

from benchmarks.formats.jsonl import MAX_TRACES_BYTES, parse_traces
from benchmarks.formats.text import read_bytes
from benchmarks.formats.who_and_when import read_who_and_when
from benchmarks.traces import Trace


def load_traces(path: Path) -> list[Trace]:
    """The traces of a JSON Lines file, a Who&When folder, or one of its subset folders."""
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where the path is not allowed)
        return read_who_and_when(path)
    return parse_traces(read_bytes(path, MAX_TRACES_BYTES), str(path))
