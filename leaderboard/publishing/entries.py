"""What is published of each submission on a board, and in which order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import Prefetch

from benchmarks.scoring.marks import Marks, Result
from benchmarks.scoring.ranks import rank
from benchmarks.stats.intervals import Floats
from benchmarks.tracks import Metric
from leaderboard.boards.documents import Entry, ItemSet
from leaderboard.publishing.item_sets import ItemSets
from leaderboard.publishing.sources import Candidate
from submissions.descriptions import describe_resources, model_use
from submissions.models import Run, Score
from submissions.runs.recordings import shown_manifest
from submissions.runs.reruns import read_reproduction
from submissions.runs.secrecy.disclosure import rounded_errors
from submissions.runs.secrecy.seals import told_runs


@dataclass(frozen=True)
class Scored:
    """A candidate, with its rows loaded and its results worked out."""

    candidate: Candidate
    run: Run  # The hidden one.
    scores: dict[int, Score]  # By version id, like the marks.
    marks: dict[int, Marks]
    results: dict[ItemSet, Result]
    repeats: list[Result]


def score_candidates(candidates: Sequence[Candidate], sets: ItemSets) -> list[Scored]:
    runs = Run.objects.defer("plan").select_related("version__split", "submission__image")
    runs = runs.prefetch_related(Prefetch("reruns", told_runs().defer("plan")))
    hidden_runs = runs.in_bulk([candidate.run for candidate in candidates])
    wanted = [pk for each in candidates for pk in (*each.scores.values(), *each.repeats)]
    stored = Score.objects.in_bulk(wanted)
    scored = []
    for candidate in candidates:
        scores = {version: stored[pk] for version, pk in candidate.scores.items()}
        marks = {version: Marks(score.marks) for version, score in scores.items() if score.marks}
        repeats: list[Result] = []
        for pk in candidate.repeats:
            if stored[pk].marks:
                results = sets.results({stored[pk].version_id: Marks(stored[pk].marks)})
                repeats.extend(results.values())  # On the hidden items, which are all it has.
        run = hidden_runs[candidate.run]
        scored.append(Scored(candidate, run, scores, marks, sets.results(marks), repeats))
    return scored


def make_entry(scored: Scored, sets: ItemSets) -> Entry:
    candidate, run, scores = scored.candidate, scored.run, scored.scores
    submission = run.submission
    dev = [scores[v.pk].run_id for v in sets.versions.get("dev", []) if v.pk in scores]
    return Entry(
        submission=submission.pk,
        note=_explain_missing_result(scored, sets),
        method=candidate.method,
        team=candidate.team,
        is_reference=candidate.is_reference,
        submitted_on=submission.created_at.date().isoformat(),
        image=submission.image.digest if submission.image else None,
        sandboxed=submission.image is not None,
        resources=describe_resources(candidate.resource_class, submission.pinned_limits),
        seed=run.seed,
        errors_up_to=rounded_errors(run.errors),
        models=sorted(set(submission.model_map.values())),
        usage_up_to=model_use(run.total_usage, rounded=True),
        manifest=shown_manifest(run),
        reproduction=read_reproduction(run),
        repeats=scored.repeats,
        is_shared=candidate.is_shared,
        dev_run=dev[0] if dev else None,
        breakdowns=sets.breakdowns(scored.marks),
        confidence=sets.confidence(scored.marks),
        results=scored.results,
    )


def _explain_missing_result(scored: Scored, sets: ItemSets) -> str:
    if "hidden" in scored.results:
        return ""
    if scored.run.version.track_version != sets.track.version:
        return "Needs a run: the track has new rules."
    return "Needs a run: the split has new items."


def read_ranking_marks(candidates: Sequence[Candidate], sets: ItemSets) -> dict[int, Marks]:
    """Read what each submission got on the hidden items, on the ranking metric alone."""
    version, metric = sets.hidden_version.pk, sets.track.metrics[0]
    scores = Score.objects.filter(pk__in=[each.scores[version] for each in candidates])
    stored = dict(scores.values_list("pk", "marks"))
    marks = {}
    for candidate in candidates:
        columns = stored[candidate.scores[version]] or {}
        needed = {key: columns[key] for key in (metric.key, metric.positives) if key in columns}
        if needed and (counted := sets.marks("hidden", {version: Marks(needed)})):
            marks[candidate.submission] = counted
    return marks


def rank_entries(
    entries: Sequence[Entry],
    metric: Metric,
    marks: Mapping[int, Marks],
    groups: Sequence[str],
    constant: Floats | None = None,
) -> list[Entry]:
    """Rank entries: best first, and earlier first among equals. `marks` are by submission.

    An entry with no score has no rank. With no `constant`, what was found against it stands.
    """
    if scored := [entry for entry in entries if entry.figure(metric.key)]:
        scores = np.array([marks[entry.submission].item_scores(metric) for entry in scored])
        for entry, place in zip(scored, rank(scores, groups, constant), strict=True):
            entry.rank, entry.rank_range = place.rank, (place.best, place.worst)
            if constant is not None:
                entry.beats_constant = place.beats_baseline
                entry.trails_constant = place.trails_baseline
    return sorted(entries, key=lambda e: (e.rank is None, e.rank or 0, e.submission))
