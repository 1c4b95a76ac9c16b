"""The small version of `python -m tests.bench shortcuts`."""

from benchmarks.causal.suite import generate
from benchmarks.shortcuts import probe_shortcuts
from tests.support.reading import walk_hits


def test_shallow_guesses_stay_near_chance(failures):
    training = list(generate("to train on", 100, split="hidden", failures_only=True))
    assert probe_shortcuts(training, failures).shortcuts == []


def test_checking_steps_against_their_parents_finds_every_kind_of_fault(failures):
    by_kind = walk_hits(failures)
    assert sum(map(sum, by_kind.values())) > 0.9 * len(failures)
    assert [kind for kind, hits in by_kind.items() if sum(hits) < len(hits) / 2] == []
