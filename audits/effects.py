"""What a decision on an item would do to the ranks."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from audits.gates import blocked_items, withheld_submissions
from benchmarks.hashing import JsonObject
from benchmarks.models import Split
from submissions.models import Prediction, Run, Score


@dataclass(frozen=True)
class Effect:
    run: Run
    rank: int
    if_kept: int
    if_excluded: int
    if_fixed: int | None


class Standings:
    """The public entries of one split, ranked within each setting as the board ranks them."""

    def __init__(self, split: Split) -> None:
        self._version = split.version
        scores = Score.objects.filter(
            version=split.version, run__kind=Run.Kind.HIDDEN, run__submission__is_public=True
        ).exclude(run__submission__in=list(withheld_submissions()))
        scores = scores.select_related("run__submission__method").defer("run__plan")
        self._marks = {score.run: score.marks["step"] for score in scores if score.marks}
        self._positions = dict(split.version.items.values_list("name", "position"))

    @cached_property
    def _blocked(self) -> set[int]:
        return {self._positions[name] for name in blocked_items(self._version)}

    @cached_property
    def _now(self) -> dict[Run, int]:
        return {
            run: marks.count("1") - sum(marks[at] == "1" for at in self._blocked)
            for run, marks in self._marks.items()
        }

    def effects(
        self, item: str, input_id: str | None = None, fix: JsonObject | None = None
    ) -> list[Effect]:
        at = self._positions[item]
        right = {run: marks[at] == "1" for run, marks in self._marks.items()}
        without = {
            run: n - (right[run] and at not in self._blocked) for run, n in self._now.items()
        }
        fixed: Mapping[Run, int] = {}
        if fix and input_id:
            stored = Prediction.objects.filter(run__in=list(without), input=input_id).only(
                "run", "body"
            )
            said = {each.run_id: (each.reply or {}).get("step") for each in stored}
            fixed = _ranks({run: n + (said[run.pk] == fix["step"]) for run, n in without.items()})
        now, excluded = _ranks(self._now), _ranks(without)
        kept = _ranks({run: n + right[run] for run, n in without.items()})
        effects = [Effect(run, now[run], kept[run], excluded[run], fixed.get(run)) for run in now]
        return sorted(effects, key=lambda effect: (effect.run.setting, effect.rank))

    def ranks_at_stake(self, item: str) -> int:
        return sum(effect.if_kept != effect.if_excluded for effect in self.effects(item))


def _ranks(correct: Mapping[Run, int]) -> dict[Run, int]:
    places: dict[str, dict[int, int]] = defaultdict(dict)
    counted: dict[str, int] = defaultdict(int)
    for run in sorted(correct, key=correct.__getitem__, reverse=True):
        counted[run.setting] += 1
        places[run.setting].setdefault(correct[run], counted[run.setting])
    return {run: places[run.setting][count] for run, count in correct.items()}
