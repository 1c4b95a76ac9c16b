"""The traces that a real model played, and that come with Blameboard."""

import json
from collections import Counter

from audits.gates import blocked_items
from benchmarks.formats.loading import load_traces
from experiments.suite.recordings import SAMPLE
from leaderboard.pipeline import catch_up
from leaderboard.playing.splits import import_sample
from tests.support.cli import blameboard


def test_every_label_is_proven_again_from_its_recording():
    done = blameboard("causal", "verify", SAMPLE, "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)["traces"] == len(SAMPLE.read_text().splitlines())


def test_it_holds_natural_failures_and_faults_of_every_layer():
    traces = load_traces(SAMPLE)
    layers = Counter(trace.label.layer or "natural" for trace in traces)
    assert len(traces) >= 12
    assert layers["natural"] >= 4
    assert set(layers) == {"natural", "input_handling", "prompting", "tool_use", "planning"}
    assert {trace.scenario["model"] for trace in traces} == {"SmolLM3-3B"}


def test_an_instance_shows_it_as_played_with_its_evidence(db, client):
    split = import_sample()
    catch_up()
    assert (split.kind, split.played_by, blocked_items(split.version)) == (
        "played",
        "SmolLM3-3B",
        set(),
    )
    assert "it succeeds" in client.get(split.version.items.first().get_absolute_url()).text
    assert "Read the sample" in client.get("/").text
