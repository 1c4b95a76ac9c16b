"""Fits every probe on some labelled traces, and scores it on others."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from benchmarks.errors import InputError
from benchmarks.shortcuts.cues import PROBES, Cues
from benchmarks.shortcuts.ranking import Examples, Floats, fit, hits
from benchmarks.traces import Label, Step, Trace

Labelled = tuple[Sequence[Step], Label]

MARGIN = 0.10
POSITION_MARGIN = 0.05


class ShortcutReport(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    trained_on: int
    tested_on: int
    chance: float  # The mean of 1/steps.
    accuracy: dict[str, float]  # Step accuracy, by probe.
    by_fault: dict[str, dict[str, float]]  # The same for each kind of fault that labels name.

    @staticmethod
    def margin(probe: str) -> float:
        """How far above chance the probe may score."""
        return POSITION_MARGIN if probe.startswith("position") else MARGIN

    def above_chance(self, probe: str) -> float:
        return self.accuracy[probe] - self.chance

    @property
    def shortcuts(self) -> list[str]:
        """The probes that beat chance by more than their margin."""
        return [probe for probe in self.accuracy if self.above_chance(probe) > self.margin(probe)]


def probe_shortcuts(train: Sequence[Trace], test: Sequence[Trace]) -> ShortcutReport:
    """Traces whose label names none of their steps are left out.

    A probe with nothing to see, such as timing where there are no timestamps, scores chance.
    """
    training, testing = _labelled(train, "training"), _labelled(test, "test")
    scores = {name: _scores(cues, training, testing) for name, cues in PROBES.items()}
    faults = np.array([str(getattr(label, "fault", None) or "") for _, label in testing])
    return ShortcutReport(
        trained_on=len(training),
        tested_on=len(testing),
        chance=fmean(1 / len(steps) for steps, _ in testing),
        accuracy={name: fmean(score) for name, score in scores.items()},
        by_fault={
            fault: {name: fmean(score[faults == fault]) for name, score in scores.items()}
            for fault in sorted(set(faults.tolist()) - {""})
        },
    )


def _labelled(traces: Sequence[Trace], purpose: str) -> list[Labelled]:
    labelled: list[Labelled] = [
        (trace.steps, trace.label)
        for trace in traces
        if trace.label and 0 <= trace.label.step < len(trace.steps)
    ]
    if not labelled:
        raise InputError(
            f"Shortcuts cannot be probed: no {purpose} trace has a label that names one of its "
            "steps. Give labelled failures."
        )
    return labelled


def _scores(cues: Cues, training: list[Labelled], testing: list[Labelled]) -> Floats:
    both = training + testing
    examples = Examples.of(
        (step for steps, _ in both for step in cues(steps)),
        lengths=[len(steps) for steps, _ in both],
        labels=[label.step for _, label in both],
    )
    held_out = np.arange(len(both)) >= len(training)
    return hits(examples.where(held_out), fit(examples.where(~held_out)))
