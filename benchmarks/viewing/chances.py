"""Where the chance of success is drawn, for a label that forks have proven."""

from collections import Counter
from dataclasses import dataclass

from benchmarks.evidence import Count, Evidence
from benchmarks.stats.intervals import wilson

LEFT, RIGHT, TOP, BOTTOM = 64, 620, 22, 142
MOST_TICKS = 16


@dataclass(frozen=True)
class Point:
    count: Count
    x: float
    y: float
    y_low: float  # Of its 95% interval.
    y_high: float


class Chances:
    """The share of forks that succeed, by the number of steps that they keep."""

    def __init__(self, evidence: Evidence, steps: int) -> None:
        counts = _pool([*evidence.counts, evidence.test.before, evidence.test.after])
        self._most_kept = max(steps, counts[-1].kept)
        self.points = [self._place(count) for count in counts]
        self.ticks = range(0, self._most_kept + 1, self._most_kept // MOST_TICKS + 1)
        self.left, self.right, self.top, self.bottom = LEFT, RIGHT, TOP, BOTTOM

    def x(self, kept: int) -> float:
        return round(LEFT + (RIGHT - LEFT) * kept / self._most_kept, 1)

    def y(self, share: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * share, 1)

    def _place(self, count: Count) -> Point:
        chance = wilson(count.share, count.forks)
        heights = map(self.y, (count.share, chance.low, chance.high))
        return Point(count, self.x(count.kept), *heights)


def _pool(counts: list[Count]) -> list[Count]:
    """Add up the counts of forks that keep the same steps."""
    successes: Counter[int] = Counter()
    forks: Counter[int] = Counter()
    for count in counts:
        successes[count.kept] += count.successes
        forks[count.kept] += count.forks
    return [Count(kept=at, successes=successes[at], forks=forks[at]) for at in sorted(forks)]
