"""Storing played traces as splits: a job's, and the sample that comes with Blameboard."""

from collections.abc import Sequence
from pathlib import Path

from django.db import transaction

from audits.recordings import store_recording
from benchmarks import tracks
from benchmarks.formats.loading import load_traces
from benchmarks.models import Split
from benchmarks.splits.kinds import name_player
from benchmarks.splits.names import PLAYED_SLUG
from benchmarks.splits.storing import Origin, store_split
from benchmarks.splits.versions import add_version
from benchmarks.traces import Trace
from experiments.suite.recordings import SAMPLE, find_folder
from experiments.suite.scenarios import Scenario
from leaderboard.models import PlayJob
from leaderboard.playing.plans import DETECTION, EARLY_WARNING, INJECTED, NATURAL, SAMPLES, deal

PLAYED = "Played suite"
SAMPLE_SLUG = f"{PLAYED_SLUG}-sample-dev"

_MIXED = (
    "Some runs fail, by themselves or by an injected fault, and the rest succeed. Each failure's "
    "decisive step is proven by forking the run there."
)
# Name → its title, its track, and how its labels were proven.
SPLITS: dict[str, tuple[str, tracks.Track, str]] = {
    NATURAL: (
        "Played natural failures",
        tracks.ATTRIBUTION,
        "The failures are the model's own. Each run was forked along its steps, and the label is "
        "the reply at which the chance of success collapses.",
    ),
    INJECTED: (
        "Played injected failures",
        tracks.ATTRIBUTION,
        "Each run succeeded until a fault was put into one step. It was then forked there, with "
        "the fault and without.",
    ),
    DETECTION: ("Played detection", tracks.DETECTION, _MIXED),
    EARLY_WARNING: ("Played early warning", tracks.EARLY_WARNING, _MIXED),
}


def store_splits(job: PlayJob, hidden: Sequence[Trace], dev: Sequence[Trace]) -> list[str]:
    """Make each split, or a new version of it. Returns a sentence on each."""
    hidden_items, dev_items = deal(hidden, job.seed), deal(dev, job.seed)
    report = []
    for name, (title, track, proof) in SPLITS.items():
        if not hidden_items[name]:
            report.append(f"{title}: too few traces, so it was left as it was.")
            continue
        origin = Origin(
            slug=f"{PLAYED_SLUG}-{name}",
            title=title,
            benchmark=PLAYED,
            description=f"Teams of agents, played by {job.played_by}. {proof} A label stands only "
            f"if {SAMPLES} fresh forks on each side show the drop, by an exact test at 5%.",
            dev_readers=Split.Readers.PUBLIC,
            track=track.name,
        )
        store_split(origin, hidden_items[name], dev_items[name] or None)
        report.append(f"{title}: {len(hidden_items[name])} hidden, {len(dev_items[name])} dev.")
    return report


def import_sample(path: Path = SAMPLE) -> Split:
    """Make a dev split of a played file's failures. Its labels are public, so it has no board."""
    failures = [trace for trace in load_traces(path) if trace.label]
    for trace in failures:
        store_recording(find_folder(path), Scenario.model_validate(trace.scenario))
    fields = {
        "title": "Played sample (dev)",
        "benchmark": PLAYED,
        "description": f"Failures of teams of agents that {name_player(failures[0])} played, each "
        "with a label proven by forking the run. They come with Blameboard, so they rank nobody.",
        "is_hidden": False,
        "readers": Split.Readers.PUBLIC,
        "labels_are_public": True,
    }
    with transaction.atomic():
        split, _ = Split.objects.update_or_create(slug=SAMPLE_SLUG, defaults=fields)
        add_version(split, failures)
    return split
