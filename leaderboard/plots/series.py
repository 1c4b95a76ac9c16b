"""What a plot shows, in the units of its data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from leaderboard.plots.axes import Axis

# Each has a colour, a marker and a dash of its own.
Look = Literal["first", "second", "faint", "guess"]


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    tip: str = ""  # Without one, a point only shapes its series' line and has no marker.
    label: str = ""  # Written beside it if there is room. Earlier points come first.
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Series:
    name: str  # Without one, it is not in the legend.
    look: Look
    points: Sequence[Point]
    join: Literal["line", "steps"] | None = None
    level: float | None = None  # A score to compare with, ruled across the whole plot.


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    series: Sequence[Series]  # The first is drawn on top.
    height: int = 280
    # With these the ticks of y name rows, each with a note at its end, and scores lie along x.
    row_notes: Sequence[str] = ()
