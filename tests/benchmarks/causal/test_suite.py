import json

import pytest

from benchmarks.causal.scenarios import ScenarioFile, scenarios_of
from benchmarks.causal.suite import generate
from benchmarks.causal.teams import SHAPES
from benchmarks.causal.turns import Action
from benchmarks.causal.verification import disproof
from benchmarks.traces import LAYERS, Trace


def test_the_suite_covers_every_layer_shape_and_kind_of_step(suite):
    assert len({trace.id for trace in suite}) == 200
    assert {trace.label.layer for trace in suite} == set(LAYERS)
    assert {trace.scenario["shape"] for trace in suite} == set(SHAPES)
    assert {trace.steps[trace.label.step].action for trace in suite} == set(Action)


def test_traces_are_well_formed(suite):
    for trace in suite:
        assert trace.failed and 8 <= len(trace.steps) <= 150
        assert trace.steps[trace.label.step].agent == trace.label.agent
        assert trace.label.symptom in trace.label.path
        assert all(p < index for index, step in enumerate(trace.steps) for p in step.parents)
        times = [step.timestamp for step in trace.steps]
        assert times == sorted(times)


def test_most_traces_carry_other_faults(suite):
    assert sum(len(trace.scenario["faults"]) > 1 for trace in suite) > 0.9 * len(suite)


def test_the_input_holds_no_seed_and_no_fault(suite):
    for trace in suite:
        assert "a seed for tests" not in json.dumps(trace.to_json())
        visible = json.dumps(trace.input())
        assert trace.scenario["seed"][:12] not in visible + trace.id
        assert trace.label.fault not in visible


def test_splits_share_no_trace_and_hidden_has_scenarios_of_its_own(suite):
    dev = {trace.question for trace in generate("a seed for tests", 10)}
    assert dev.isdisjoint(trace.question for trace in suite)
    assert set(scenarios_of("hidden")) > set(scenarios_of("dev"))


def test_a_scenario_with_an_unknown_fault_is_refused():
    scenarios = [{"name": "x", "fault": {"kind": "gremlin"}}]
    with pytest.raises(ValueError, match="'gremlin' is not one of"):
        ScenarioFile(format=1, family="sql", scenarios=scenarios)


def test_generated_traces_verify(suite):
    assert [disproof(trace) for trace in suite[:50]] == [None] * 50


@pytest.mark.parametrize(
    ("tamper", "cause"),
    [
        (lambda t: t["label"].update(step=t["label"]["step"] + 1), "label.step has"),
        (lambda t: t["label"].update(agent="Nobody"), "label.agent has"),
        (lambda t: t["label"].pop("path"), "label.path is missing"),
        (lambda t: t.update(label=None), "label has None"),
        (lambda t: t["steps"][2].update(content="Hello"), "steps[2].content has 'Hello'"),
        (lambda t: t["steps"].pop(), "entries"),
        (lambda t: t["policy"].update(retries=9), "policy.retries has 9"),
        (lambda t: t["scenario"].update(faults=[]), "the replay"),
        (lambda t: t["scenario"].update(family="chess"), "scenario.family is invalid"),
        (lambda t: t["scenario"].update(generator=0), "from generator 0"),
        (lambda t: t.pop("scenario"), 'no "scenario"'),
    ],
)
def test_a_tampered_trace_does_not_verify(suite, tamper, cause):
    stored = json.loads(json.dumps(suite[0].to_json()))
    tamper(stored)
    assert cause in disproof(Trace.model_validate(stored))
