"""A method's outcomes on a set of items, and the summary of them that is shown."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from benchmarks.hashing import JsonObject
from benchmarks.intervals import proportion
from benchmarks.tracks import Metric, Track

# Metric → one character for each item: "1" where the prediction is right.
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
    return {m.key: "".join("01"[grade[m.key]] for grade in grades) for m in track.metrics}


def join_marks(parts: Sequence[Marks]) -> Marks:
    return {key: "".join(part[key] for part in parts) for key in parts[0]}


def summarise(marks: Marks, groups: Sequence[str], metrics: Iterable[Metric]) -> Result:
    figures = {}
    for metric in metrics:
        outcomes = [character == "1" for character in marks[metric.key]]
        if estimate := proportion(outcomes, groups):
            figures[metric.key] = Figure(
                value=estimate.value,
                correct=sum(outcomes),
                # More digits would tell which items of one question were right together.
                low=round(estimate.low, 3),
                high=round(estimate.high, 3),
            )
    return Result(items=len(groups), metrics=figures)
