"""Fits every probe on some labelled traces, and scores it on others."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from benchmarks.errors import InputError
from benchmarks.shortcuts.cues import PROBES, Cues
from benchmarks.shortcuts.ranking import CuedTrace, Examples, Floats, fit, hits, number_cues
from benchmarks.traces import Label, Step, Trace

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
    trained, tested = _list_labels(train, "training"), _list_labels(test, "test")
    scores = {name: _score(cues, train, test) for name, cues in PROBES.items()}
    faults = np.array([str(getattr(label, "fault", None) or "") for label, _ in tested])
    return ShortcutReport(
        trained_on=len(trained),
        tested_on=len(tested),
        chance=fmean(1 / length for _, length in tested),
        accuracy={name: fmean(score) for name, score in scores.items()},
        by_fault={
            fault: {name: fmean(score[faults == fault]) for name, score in scores.items()}
            for fault in sorted(set(faults.tolist()) - {""})
        },
    )


def _labelled(traces: Sequence[Trace]) -> Iterator[tuple[Sequence[Step], Label]]:
    """Go through the traces anew each time: they may be packed, and are large when they are not."""
    for trace in traces:
        if trace.label and trace.labelled_step:
            yield trace.steps, trace.label


def _list_labels(traces: Sequence[Trace], purpose: str) -> list[tuple[Label, int]]:
    """List each label with the length of its trace."""
    labels = [(label, len(steps)) for steps, label in _labelled(traces)]
    if not labels:
        raise InputError(
            f"Shortcuts cannot be probed: no {purpose} trace has a label that names one of its "
            "steps. Give labelled failures."
        )
    return labels


def _score(cues: Cues, train: Sequence[Trace], test: Sequence[Trace]) -> Floats:
    def read(traces: Sequence[Trace]) -> Iterator[CuedTrace]:
        return ((list(cues(steps)), label.step) for steps, label in _labelled(traces))

    known = number_cues(read(train))
    weights = fit(Examples.of(read(train), known))
    return hits(Examples.of(read(test), known), weights)
