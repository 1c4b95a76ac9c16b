"""What a board is published from, gathered cheaply enough to look at every few seconds."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, Q
from pydantic import BaseModel

from audits.gates import admitted_runs, withheld_batches
from benchmarks.hashing import digest, digest_text
from benchmarks.tracks import ATTRIBUTION
from judges.scores import JudgingState, read_judging_state
from leaderboard.boards.counted_items import CountedItems
from leaderboard.boards.documents import ItemSet
from leaderboard.boards.lookup import published_boards
from leaderboard.models import Board
from leaderboard.publishing.baselines import list_public_twins
from leaderboard.publishing.item_sets import ItemSets
from submissions.descriptions import MethodDescription, SplitDescription, describe_split
from submissions.models import Run, Score
from submissions.models.submissions import DECLARED_FIELDS
from submissions.runs.places import Standing, choose_counted_run
from submissions.runs.secrecy.seals import told_runs
from submissions.self_reported.results import reported_state


class Candidate(BaseModel):
    """A place with an admitted hidden run. Rows that never change are given by their ids."""

    submission: int
    run: int  # The one that counts.
    batch: int
    method: MethodDescription
    team: str
    is_reference: bool
    is_public: bool
    is_shared: bool
    resource_class: str
    scores: dict[int, int] = {}  # By version.
    reruns: list[int] = []  # Their scores: each may change whether the run is reproduced.
    repeats: list[int] = []  # Of those, the audited live repeats on this version.
    withheld: str = ""  # Why its hidden score may not be shown.


class Sources(BaseModel):
    """Publishing takes from here whatever can change, so equal digests mean an equal board."""

    split: SplitDescription
    versions: list[int]
    counted: dict[ItemSet, CountedItems]
    candidates: list[Candidate]
    # These stand for what is too costly to work out on every look.
    dev_versions: list[int | None]  # A split with no twin takes its constant guess from them.
    linked_boards: list[int]
    reported: object
    judging: JudgingState | None  # None on a board that is not judged.

    def digest(self) -> str:
        return digest_text(self.model_dump_json())

    @cached_property
    def items_digest(self) -> str:
        """Stands for what the baselines are made of, and each entry beside its own candidate."""
        return digest_text(self.model_dump_json(include={"versions", "counted"}))

    @property
    def baselines_digest(self) -> str:
        return digest([self.items_digest, self.dev_versions])

    @cached_property
    def judging_digest(self) -> str:
        return digest(self.judging and self.judging.model_dump(exclude={"caught_up_with"}))

    @cached_property
    def entry_digests(self) -> dict[int, str]:
        """By submission."""
        return {
            each.submission: digest_text(self.items_digest + each.model_dump_json())[:20]
            for each in self.candidates
        }


def gather_sources(board: Board, sets: ItemSets) -> Sources:
    candidates = _gather_candidates(board, sets)
    is_attribution = sets.track is ATTRIBUTION
    # A calibration's report is public, so nothing of a private split goes to the judge.
    is_judged = is_attribution and not (board.is_upstream or board.split.is_private)
    public_dev = list_public_twins(board.split.track)
    return Sources(
        split=describe_split(sets.hidden_version),
        versions=[board.split.version.pk, *(version.pk for version in sets.all_versions)],
        counted=sets.counted_items(),
        candidates=candidates,
        dev_versions=list(public_dev.values_list("current", flat=True)),
        linked_boards=list(published_boards().values_list("pk", flat=True)),
        reported=reported_state() if is_attribution else None,
        judging=read_judging_state() if is_judged else None,
    )


class _ScoreRow(NamedTuple):
    pk: int
    submission: int
    batch: int
    run: int
    version: int
    has_marks: bool


def _gather_candidates(board: Board, sets: ItemSets) -> list[Candidate]:
    by_run = _read_admitted(board)
    if not by_run:
        return []
    scores = _read_scores(board, sets)
    withheld = withheld_batches()  # After the runs, so that no audit can finish unseen by it.
    # Until a place's runs are scored, its newest stands for it, and publishing waits.
    found = {each.submission: each for each in by_run.values()}
    on_hidden = [s for s in scores if s.version == sets.hidden_version.pk and s.run in by_run]
    for score in _choose_counted(on_hidden):
        found[score.submission] = by_run[score.run]
    for candidate in found.values():
        candidate.withheld = withheld.get(candidate.batch, "")

    # A total must not give away a score that is held on another board.
    usable = []
    for score in scores:
        own = found.get(score.submission)
        if own and (score.batch == own.batch or score.batch not in withheld):
            usable.append(score)
    for score in _choose_counted(usable):
        found[score.submission].scores[score.version] = score.pk
    _add_reruns({each.run: each for each in found.values()}, sets)
    return list(found.values())


def _read_admitted(board: Board) -> dict[int, Candidate]:
    """Make a candidate of each admitted hidden run, oldest first."""
    hidden = admitted_runs().filter(version__split=board.split, setting=board.setting)
    method = {name: f"submission__{name}" for name in DECLARED_FIELDS}
    method["name"] = "submission__method__name"
    rows = hidden.values(
        "submission",
        "batch",
        *method.values(),
        run=F("pk"),
        team=F("submission__method__team__name"),
        is_reference=F("submission__method__team__is_reference"),
        is_public=F("submission__is_public"),
        is_shared=F("submission__is_shared"),
        resource_class=F("submission__resource_class__name"),
    )
    by_run = {}
    for row in rows:
        described = {name: row[column] for name, column in method.items()}
        by_run[row["run"]] = Candidate.model_validate({**row, "method": described})
    return by_run


def _read_scores(board: Board, sets: ItemSets) -> list[_ScoreRow]:
    # Asked of each score's run, or the database would go through the runs of every board.
    admitted = admitted_runs().filter(pk=OuterRef("run"), setting=board.setting)
    scores = Score.objects.filter(Exists(admitted), version__in=sets.all_versions)
    scores = scores.annotate(has_marks=Q(marks__isnull=False)).order_by("run", "pk")
    rows = scores.values_list("pk", "run__submission", "run__batch", "run", "version", "has_marks")
    return [_ScoreRow(*row) for row in rows]


def _choose_counted(scores: Sequence[_ScoreRow]) -> list[_ScoreRow]:
    """Keep one score for each submission and version."""
    rivals: dict[tuple[int, int], list[Standing]] = defaultdict(list)
    for score in scores:
        rivals[score.submission, score.version].append(Standing(score.run, score.has_marks))
    return [s for s in scores if s.run == choose_counted_run(rivals[s.submission, s.version])]


def _add_reruns(by_run: Mapping[int, Candidate], sets: ItemSets) -> None:
    reruns = Score.objects.filter(run__in=told_runs().filter(original__in=list(by_run)))
    columns = ("pk", "run__original", "version", "run__kind", "run__audit__finished_at")
    for pk, original, version, kind, audited in reruns.order_by("run", "pk").values_list(*columns):
        by_run[original].reruns.append(pk)
        if kind == Run.Kind.REPEAT and audited and version == sets.hidden_version.pk:
            by_run[original].repeats.append(pk)
