"""The sets of items that a board reports on, and a result on each."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from audits.gates import blocked_items, is_audited
from benchmarks.models import Split, SplitVersion
from benchmarks.scoring.breakdowns import Breakdowns, break_down
from benchmarks.scoring.marks import Marks, Result
from benchmarks.splits.versions import read_groups
from benchmarks.stats.confidence import Reliability, reliability
from benchmarks.tracks import Metric
from leaderboard.boards.counted_items import CountedItems
from leaderboard.boards.documents import ItemSet

T = TypeVar("T")

LEAST_HIDDEN_ITEMS = 10  # In a row of a breakdown.


class ItemSets:
    """A board's item sets. Hidden and dev are as audited, or with `upstream` as imported."""

    def __init__(self, split: Split, *, upstream: bool = False) -> None:
        own: dict[ItemSet, Split | None] = {"hidden": split, "dev": split.dev_twin}
        self.versions: dict[ItemSet, list[SplitVersion]] = {
            item_set: [each.upstream if upstream else each.version]
            for item_set, each in own.items()
            if each
        }
        (self.hidden_version,) = self.versions["hidden"]
        self.track = self.hidden_version.track
        self.audited: list[ItemSet] = [] if upstream else list(self.versions)
        if split.dev_twin and split.labels_are_public:
            # Papers know no dev split and no audit: they report on whole subsets, or on all.
            self.versions["subset"] = [split.upstream, split.dev_twin.upstream]
            family = Split.objects.filter(benchmark=split.benchmark, track=split.track)
            if len(everything := [each.upstream for each in family]) > 2:
                self.versions["benchmark"] = everything

    @cached_property
    def are_audited(self) -> bool:
        """Ask this before `blocked`, so that no audit can finish between the two unseen."""
        return all(is_audited(self.versions[item_set][0]) for item_set in self.audited)

    @cached_property
    def blocked(self) -> dict[ItemSet, set[str]]:
        return {item_set: blocked_items(self.versions[item_set][0]) for item_set in self.audited}

    @cached_property
    def _kept(self) -> dict[ItemSet, list[int]]:
        """Positions among the items of all of an item set's versions."""
        kept = {}
        for item_set, versions in self.versions.items():
            names = [name for v in versions for name in v.items.values_list("name", flat=True)]
            kept[item_set] = [
                n for n, name in enumerate(names) if name not in self.blocked.get(item_set, ())
            ]
        return kept

    def counted(self, item_set: ItemSet, by_version: Mapping[int, Sequence[T]]) -> list[T]:
        """Of something given for each item of each version, the part that this item set counts."""
        pooled = [each for version in self.versions[item_set] for each in by_version[version.pk]]
        return [pooled[position] for position in self._kept[item_set]]

    @cached_property
    def all_versions(self) -> list[SplitVersion]:
        return list({v.pk: v for versions in self.versions.values() for v in versions}.values())

    @cached_property
    def groups(self) -> dict[ItemSet, list[str]]:
        groups = {version.pk: read_groups(version) for version in self.all_versions}
        return {item_set: self.counted(item_set, groups) for item_set in self.versions}

    def counted_items(self) -> dict[ItemSet, CountedItems]:
        return {
            item_set: CountedItems(
                version=versions[0].pk, left_out=sorted(self.blocked.get(item_set, ()))
            )
            for item_set, versions in self.versions.items()
            if item_set in ("hidden", "dev")
        }

    @cached_property
    def breakdown_set(self) -> ItemSet | None:
        """A small secret split's breakdowns would give labels away, so they come from its twin."""
        if not self.hidden_version.is_small_secret:
            return "hidden"
        return "dev" if "dev" in self.versions else None

    @cached_property
    def _facets(self) -> dict[int, list[dict[str, str]]]:
        return {v.pk: list(v.items.values_list("facets", flat=True)) for v in self.all_versions}

    def breakdowns(self, marks: Mapping[int, Marks]) -> Breakdowns:
        if (item_set := self.breakdown_set) is None or not (own := self.marks(item_set, marks)):
            return {}
        groups, facets = self.groups[item_set], self.counted(item_set, self._facets)
        least = LEAST_HIDDEN_ITEMS if item_set == "hidden" else 1
        return break_down(own, groups, facets, self.track, least_items=least)

    def confidence(self, marks: Mapping[int, Marks]) -> Reliability | None:
        """On the items of the breakdowns, since a Brier score can be solved for single items."""
        if (item_set := self.breakdown_set) is None or not (own := self.marks(item_set, marks)):
            return None
        if not isinstance(stated := own.columns.get("confidence"), list):
            return None
        right = own.right(self.track.item_metric)
        return reliability(stated, right, self.groups[item_set], secret=item_set == "hidden")

    def sizes(self) -> dict[ItemSet, int]:
        return {item_set: len(kept) for item_set, kept in self._kept.items()}

    def metrics(self, item_set: ItemSet) -> list[Metric]:
        """A total shows no more than its parts may, or subtraction would give the rest."""
        versions = self.versions[item_set]
        return [m for m in self.track.metrics if all(m in v.shown_metrics for v in versions)]

    def results(self, marks: Mapping[int, Marks]) -> dict[ItemSet, Result]:
        """From marks by version id, a result on each item set that they cover in full."""
        return {
            item_set: own.summarise(self.groups[item_set], self.metrics(item_set))
            for item_set in self.versions
            if (own := self.marks(item_set, marks))
        }

    def marks(self, item_set: ItemSet, marks: Mapping[int, Marks]) -> Marks | None:
        versions = self.versions[item_set]
        if not self._kept[item_set] or any(version.pk not in marks for version in versions):
            return None
        first, *rest = (marks[version.pk] for version in versions)
        return sum(rest, first).select(self._kept[item_set])
