"""The rows pinned on every board: what a method must beat to have found anything."""

import sys

from django.db.models import QuerySet

from benchmarks.hashing import JsonObject
from benchmarks.models import Split
from benchmarks.scoring.baselines import constant_guess, random_guess
from benchmarks.scoring.marks import Marks, Result
from benchmarks.splits.versions import read_inputs, read_truths
from benchmarks.stats.intervals import Figure, Floats
from benchmarks.traces import Truth
from benchmarks.tracks.attribution import Blame
from benchmarks.tracks.base import BasePrediction, Constant, StoredBaseline
from leaderboard.boards.documents import Baseline
from leaderboard.publishing.item_sets import ItemSets


def baseline_rows(sets: ItemSets) -> list[Baseline]:
    truths = {version.pk: read_truths(version) for version in sets.all_versions}
    if sets.track.constants:
        rows = [_fixed(sets, truths, constant) for constant in sets.track.constants]
        return rows + [_stored(sets, truths, each) for each in sets.track.stored_baselines]
    return [_constant(sets, truths), _random(sets, truths), _best_constant(sets, truths)]


def best_constant_scores(sets: ItemSets) -> Floats:
    """What an entry must beat, item by item, on the ranking metric."""
    version, track = sets.hidden_version, sets.track
    truths = sets.counted("hidden", {version.pk: read_truths(version)})
    guess = track.constants[0].prediction if track.constants else constant_guess(truths)
    return _always(sets, guess, truths).item_scores(track.metrics[0])


def _fixed(sets: ItemSets, truths: dict[int, list[Truth]], constant: Constant) -> Baseline:
    marks = {pk: _always(sets, constant.prediction, own) for pk, own in truths.items()}
    return Baseline(
        name=constant.name,
        description=constant.description,
        results=sets.results(marks),
        is_the_bar=constant is sets.track.constants[0],
    )


def _stored(sets: ItemSets, truths: dict[int, list[Truth]], baseline: StoredBaseline) -> Baseline:
    marks = {}
    for pk, own in truths.items():
        marks[pk] = Marks.collect(sets.track, [baseline.read_grade(truth) for truth in own])
    results = sets.results(marks)
    return Baseline(name=baseline.name, description=baseline.description, results=results)


def _always(sets: ItemSets, guess: BasePrediction | None, truths: list[Truth]) -> Marks:
    return Marks.collect(sets.track, [sets.track.grade(truth, guess) for truth in truths])


def _best_constant(sets: ItemSets, truths: dict[int, list[Truth]]) -> Baseline:
    # The commonest agent and step need not be the commonest pair, so "both" is left out.
    metrics = [metric for metric in sets.track.metrics if metric.key in ("step", "agent")]
    results = {}
    for item_set in sets.versions:
        # Across subsets it would be one guess, where the others are one for each subset.
        if item_set != "benchmark" and (counted := sets.counted(item_set, truths)):
            marks = _always(sets, constant_guess(counted), counted)
            results[item_set] = marks.summarise(sets.groups[item_set], metrics)
    description = "Chosen in hindsight, so not named"
    return Baseline(name="Best constant", description=description, results=results, is_the_bar=True)


def list_public_twins(track: str) -> QuerySet[Split]:
    """List the dev splits on which a split with no twin of its own chooses its constant guess."""
    return Split.objects.filter(hidden_twin__isnull=False, is_private=False, track=track)


def _constant(sets: ItemSets, truths: dict[int, list[Truth]]) -> Baseline:
    # Chosen on dev items alone: the commonest hidden label would give itself away.
    def guess_for(split: Split) -> Blame:
        twin = split.dev_twin if split.is_hidden else split
        others = list_public_twins(split.track)
        sources = [twin] if twin else others
        return constant_guess([truth for each in sources for truth in read_truths(each.version)])

    guesses = {version.pk: guess_for(version.split) for version in sets.all_versions}
    marks = {pk: _always(sets, guess, truths[pk]) for pk, guess in guesses.items()}
    guess = guesses[sets.hidden_version.pk]
    where = "the dev split" if "dev" in sets.versions else "the other splits' dev items"
    description = f"Always {guess.agent} and step {guess.step}: the commonest on {where}"
    if guess.step is None:
        return Baseline(name="Constant guess", description="No dev split to choose on", results={})
    return Baseline(name="Constant guess", description=description, results=sets.results(marks))


def _random(sets: ItemSets, truths: dict[int, list[Truth]]) -> Baseline:
    items = {}
    for version in sets.all_versions:
        speakers = map(_list_speakers, read_inputs(version))
        items[version.pk] = list(zip(speakers, truths[version.pk], strict=True))
    results = {}
    for item_set in sets.versions:
        if not (pooled := sets.counted(item_set, items)):
            continue
        shares = random_guess(pooled)
        keys = [metric.key for metric in sets.metrics(item_set)]
        # Rounded, since an exact sum of fractions can be solved for the traces' lengths.
        figures = {key: Figure(value=round(shares[key], 3)) for key in keys if key in shares}
        results[item_set] = Result(items=len(pooled), metrics=figures)
    return Baseline(name="Random guess", description="Uniform, as expected", results=results)


def _list_speakers(trace: JsonObject) -> list[str]:
    """Interned, as a large split repeats a few names a million times."""
    return [sys.intern(step["agent"]) for step in trace["steps"]]
