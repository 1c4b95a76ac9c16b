"""The order of a board's entries."""

from collections.abc import Mapping, Sequence

import numpy as np

from benchmarks.intervals import Floats
from benchmarks.ranks import rank
from benchmarks.results import Marks, item_scores
from benchmarks.tracks import Metric
from leaderboard.documents import Entry


def ranked(
    entries: Sequence[Entry],
    metric: Metric,
    marks: Mapping[int, Marks],
    groups: Sequence[str],
    constant: Floats | None = None,
) -> list[Entry]:
    """Best first, and earlier first among equals. `marks` are by submission.

    An entry with no score has no rank. With no `constant`, what was found against it stands.
    """
    if scored := [entry for entry in entries if entry.figure(metric.key)]:
        scores = np.array([item_scores(marks[entry.submission], metric) for entry in scored])
        for entry, place in zip(scored, rank(scores, groups, constant), strict=True):
            entry.rank, entry.rank_range = place.rank, (place.best, place.worst)
            if constant is not None:
                entry.beats_constant = place.beats_baseline
    return sorted(entries, key=lambda e: (e.rank is None, e.rank or 0, e.submission))
