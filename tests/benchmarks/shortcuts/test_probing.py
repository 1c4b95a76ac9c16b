from datetime import datetime, timedelta
from random import Random

import pytest

from benchmarks.errors import InputError
from benchmarks.formats.loading import load_traces
from benchmarks.shortcuts import probe_shortcuts
from benchmarks.shortcuts.cues import PROBES
from benchmarks.traces import Label, Trace

WORDS = ["red", "tan", "sum", "row", "top", "low", "net", "map"]
PLACES = {
    "position_from_start": lambda count: 3,
    "position_from_end": lambda count: count - 4,
    "position_relative": lambda count: count // 2,
}
# What the decisive step is given, and the probe that should notice.
MARKS = [
    ("agent", {"agent": "Mole"}),
    ("action", {"action": "guess"}),
    ("length", {"content": "red tan " * 20}),
    ("degree", {"parents": [0, 0, 1, 2]}),
    ("bag_of_words", {"content": "red hmm tan"}),
    ("bag_of_words", {"delta": {"draft": 1}}),
]


def traces(seed, count=60, place=None, mark=(), after=(), pause=0):
    rng, made = Random(seed), []
    for number in range(count):
        size = rng.randint(10, 30)
        decisive = place(size) if place else rng.randrange(size)
        steps, now = [], datetime(2025, 1, 1)
        for index in range(size):
            now += timedelta(seconds=rng.uniform(1, 5) + pause * (index == decisive))
            step = {
                "agent": rng.choice("ABC"),
                "content": " ".join(rng.choices(WORDS, k=rng.randint(2, 5))),
                "timestamp": now.isoformat(),
                "parents": [rng.randrange(index)] if index else [],
            }
            steps.append(step | dict({0: mark, 1: after}.get(index - decisive, ())))
        made.append(Trace(id=str(number), steps=steps, label=Label(agent="A", step=decisive)))
    return made


def planted(**shortcut):
    return probe_shortcuts(traces(1, **shortcut), traces(2, **shortcut))


@pytest.mark.parametrize(
    ("probe", "shortcut"),
    [
        *((probe, {"place": place}) for probe, place in PLACES.items()),
        *((probe, {"mark": mark}) for probe, mark in MARKS),
        ("first_error", {"after": {"content": "KeyError: 4"}}),
        ("timing", {"pause": 60}),
    ],
)
def test_each_probe_finds_a_planted_shortcut(probe, shortcut):
    report = planted(**shortcut)
    assert report.accuracy[probe] > 0.7
    assert probe in report.shortcuts


def test_nothing_is_found_where_nothing_is_planted():
    assert probe_shortcuts(traces(1), traces(2, 300)).shortcuts == []


def test_a_shortcut_in_the_test_traces_alone_is_not_learnt():
    report = probe_shortcuts(traces(1), traces(2, mark={"delta": {"draft": 1}}))
    assert "bag_of_words" not in report.shortcuts


def test_a_shortcut_is_traced_to_its_kind_of_fault():
    def mixed(seed):
        kinds = {"loud": traces(seed, mark={"agent": "Mole"}), "quiet": traces(seed + 10)}
        return [
            t.model_copy(update={"label": Label(agent="A", step=t.label.step, fault=kind)})
            for kind in kinds
            for t in kinds[kind]
        ]

    by_fault = probe_shortcuts(mixed(1), mixed(2)).by_fault
    assert by_fault["loud"]["agent"] == 1
    assert by_fault["quiet"]["agent"] < 0.2


def test_a_probe_with_nothing_to_see_scores_chance():
    step = {"agent": "A", "content": "", "timestamp": "noon", "parents": [-1, 99]}
    bare = [Trace(id="x", steps=[step] * n, label=Label(agent="A", step=0)) for n in (1, 4)]
    report = probe_shortcuts(bare, bare)
    assert report.chance == (1 + 1 / 4) / 2
    for probe in ("timing", "degree", "first_error", "bag_of_words"):
        assert report.accuracy[probe] == report.chance


def test_traces_with_no_usable_label_are_left_out():
    good = traces(1, 3)
    labels = None, Label(agent="A", step=99), Label(agent="A", step=-1)
    bad = [good[0].model_copy(update={"label": label}) for label in labels]
    assert probe_shortcuts(good + bad, bad + good) == probe_shortcuts(good, good)
    with pytest.raises(InputError, match="no test trace has a label"):
        probe_shortcuts(good, bad)


def test_who_and_when_gives_itself_away_by_position(data):
    real = load_traces(data / "who-and-when")
    report = probe_shortcuts(real[::2], real[1::2])
    assert set(report.accuracy) == set(PROBES)
    assert "position_from_start" in report.shortcuts
    assert report.accuracy["timing"] == pytest.approx(report.chance)
