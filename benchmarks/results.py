"""A method's outcomes on a set of items, and the summary of them that is shown."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from benchmarks.hashing import JsonObject
from benchmarks.intervals import group_codes, share_of
from benchmarks.tracks import Metric, Track

# Metric → one character for each item: "1" where the prediction is right, "0" where it is
# wrong, and "-" where the metric does not apply, as layer to a label that has none.
Marks = dict[str, str]


class Figure(BaseModel):
    """A share, with its 95% interval where it was measured and not computed."""

    value: float
    correct: int | None = None
    low: float | None = None
    high: float | None = None


class Result(BaseModel):
    items: int
    metrics: dict[str, Figure]


def mark(track: Track, pairs: Iterable[tuple[JsonObject, JsonObject | None]]) -> Marks:
    """Grade (truth, prediction) pairs."""
    grades = [track.grade(truth, prediction) for truth, prediction in pairs]
    return marks_of(track, grades)


def marks_of(track: Track, grades: Sequence[Mapping[str, bool]]) -> Marks:
    return {m.key: "".join("01-"[grade.get(m.key, 2)] for grade in grades) for m in track.metrics}


def select(marks: Marks, positions: Sequence[int]) -> Marks:
    chosen = np.array(positions, dtype=np.intp)
    return {key: _characters(each)[chosen].tobytes().decode() for key, each in marks.items()}


def join_marks(parts: Sequence[Marks]) -> Marks:
    return {key: "".join(part[key] for part in parts) for key in parts[0]}


def summarise(marks: Marks, groups: Sequence[str], metrics: Iterable[Metric]) -> Result:
    codes, figures = group_codes(groups), {}
    for metric in metrics:
        characters = _characters(marks[metric.key])
        hits = np.bincount(codes, weights=characters == ord("1"))
        sizes = np.bincount(codes, weights=characters != ord("-"))
        if sizes.any():
            estimate = share_of(hits, sizes)
            figures[metric.key] = Figure(
                value=estimate.value,
                correct=int(hits.sum()),
                # More digits would tell which items of one question were right together.
                low=round(estimate.low, 3),
                high=round(estimate.high, 3),
            )
    return Result(items=len(groups), metrics=figures)


def _characters(marks: str) -> NDArray[np.uint8]:
    return np.frombuffer(marks.encode(), dtype=np.uint8)
