"""The parts of a board that need not be worked out again, as their sources are unchanged."""

from leaderboard.boards.documents import Baseline, Entry
from leaderboard.boards.lookup import read_live
from leaderboard.models import Board
from leaderboard.publishing.sources import Candidate, Sources


class Earlier:
    """The board as it stands. With its `sources` cleared, as by an upgrade, nothing is reused."""

    def __init__(self, board: Board, sources: Sources) -> None:
        live = read_live(board.pk) if board.current_id else None
        self.document = live.document if live else None
        self._stored_as = live.stored_as if live else {}
        self._sources = sources
        self._known = set(board.made_from if board.sources else ())

    def has_changed(self, candidate: Candidate) -> bool:
        return self._sources.entry_digests[candidate.submission] not in self._known

    def list_entries(self) -> list[Entry]:
        """List the unchanged entries, without any judged score that may have changed."""
        digests, entries = self._sources.entry_digests, []
        for entry in self.document.entries if self.document else ():
            if digests.get(entry.submission) in self._known:
                entries.append(entry)
                if self._sources.judging_digest not in self._known:
                    entry.judged = None
        return entries

    def list_stored(self) -> dict[int, int]:
        """Give the SharedEntry of each submission whose entry is unchanged."""
        digests = self._sources.entry_digests
        return {pk: row for pk, row in self._stored_as.items() if digests.get(pk) in self._known}

    def find_baselines(self) -> list[Baseline] | None:
        is_same = self._sources.baselines_digest in self._known
        return self.document.baselines if self.document and is_same else None


def list_digests(sources: Sources) -> list[str]:
    """List what a board made of these sources keeps as `made_from`."""
    return [sources.baselines_digest, sources.judging_digest, *sources.entry_digests.values()]
