"""The order of a board's entries."""

from collections.abc import Iterable

from leaderboard.documents import Entry


def ranked(entries: Iterable[Entry], metric: str) -> list[Entry]:
    """Best first. Equal scores share a rank, earlier first; with no score there is no rank."""

    def score(entry: Entry) -> float | None:
        result = entry.results.get("hidden")
        return result.metrics[metric].value if result else None

    order = sorted(entries, key=lambda e: (score(e) is None, -(score(e) or 0), e.submission))
    first_place: dict[float, int] = {}
    for place, entry in enumerate(order, 1):
        if (value := score(entry)) is not None:
            entry.rank = first_place.setdefault(value, place)
    return order
