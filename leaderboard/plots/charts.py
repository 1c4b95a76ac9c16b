"""A chart: a plot, its words, and its data as a table. `plots/chart.html` renders one."""

from collections.abc import Sequence
from dataclasses import dataclass

from leaderboard.plots.drawing import Drawing, draw
from leaderboard.plots.series import Plot


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str  # With no plot, it says why there is none.
    plot: Plot | None = None
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()

    @property
    def drawing(self) -> Drawing | None:
        return draw(self.plot) if self.plot else None
