"""The order of a board's entries."""

from collections.abc import Mapping, Sequence

from benchmarks.ranks import matrix_of, rank
from leaderboard.documents import Entry


def ranked(
    entries: Sequence[Entry],
    marks: Mapping[int, str],
    groups: Sequence[str],
    constant: str | None = None,
) -> list[Entry]:
    """Best first, and earlier first among equals. `marks` are the ranking metric's, by submission.

    An entry with no score has no rank. With no `constant`, what was found against it stands.
    """
    scored = [entry for entry in entries if "hidden" in entry.results]
    if scored:
        scores = matrix_of([marks[entry.submission] for entry in scored])
        places = rank(scores, groups, matrix_of([constant])[0] if constant else None)
        for entry, place in zip(scored, places, strict=True):
            entry.rank, entry.rank_range = place.rank, (place.best, place.worst)
            if constant:
                entry.beats_constant = place.beats_baseline
    return sorted(entries, key=lambda e: (e.rank is None, e.rank or 0, e.submission))
