"""The sets of items that a board reports on, and a result on each."""

from collections.abc import Mapping
from functools import cached_property

from benchmarks.breakdowns import Breakdowns, break_down
from benchmarks.models import Split, SplitVersion
from benchmarks.results import Marks, Result, join_marks, summarise
from benchmarks.tracks import TRACKS, Metric
from benchmarks.versions import groups_of
from leaderboard.documents import Scope

LEAST_HIDDEN_ITEMS = 10  # In a row of a breakdown.


class Scopes:
    def __init__(self, split: Split) -> None:
        self.track = TRACKS[split.track]
        self.versions: dict[Scope, list[SplitVersion]] = {"hidden": [split.version]}
        if split.dev_twin:
            self.versions["dev"] = [split.dev_twin.version]
        if split.dev_twin and split.labels_are_public:
            # Papers know no dev split: they report on whole subsets, or on all of them.
            self.versions["subset"] = [split.version, split.dev_twin.version]
            family = Split.objects.filter(benchmark=split.benchmark, track=split.track)
            if len(everything := [each.version for each in family]) > 2:
                self.versions["benchmark"] = everything

    @cached_property
    def all_versions(self) -> list[SplitVersion]:
        return list({v.pk: v for versions in self.versions.values() for v in versions}.values())

    @cached_property
    def _groups(self) -> dict[int, list[str]]:
        return {version.pk: groups_of(version) for version in self.all_versions}

    @cached_property
    def breakdown_scope(self) -> Scope | None:
        """A small secret split's breakdowns would give labels away, so they come from its twin."""
        if not self.versions["hidden"][0].is_small_secret:
            return "hidden"
        return "dev" if "dev" in self.versions else None

    @cached_property
    def _facets(self) -> list[dict[str, str]]:
        (version,) = self.versions[self.breakdown_scope or "hidden"]
        return list(version.items.values_list("facets", flat=True))

    def breakdowns(self, marks: Mapping[int, Marks]) -> Breakdowns:
        if self.breakdown_scope is None:
            return {}
        (version,) = self.versions[self.breakdown_scope]
        if version.pk not in marks:
            return {}
        least = LEAST_HIDDEN_ITEMS if version.split.is_hidden else 1
        known = (marks[version.pk], self._groups[version.pk], self._facets, self.track.metrics)
        return break_down(*known, least_items=least)

    def sizes(self) -> dict[Scope, int]:
        return {scope: sum(v.item_count for v in each) for scope, each in self.versions.items()}

    def metrics(self, scope: Scope) -> list[Metric]:
        """A total shows no more than its parts may, or subtraction would give the rest."""
        versions = self.versions[scope]
        return [m for m in self.track.metrics if all(m in v.shown_metrics for v in versions)]

    def results(self, marks: Mapping[int, Marks]) -> dict[Scope, Result]:
        """From marks by version id, a result on each scope that they cover in full."""
        return {
            scope: summarise(
                join_marks([marks[v.pk] for v in versions]),
                [group for v in versions for group in self._groups[v.pk]],
                self.metrics(scope),
            )
            for scope, versions in self.versions.items()
            if all(v.pk in marks for v in versions)
        }
