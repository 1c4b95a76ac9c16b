"""A softmax over each trace's steps, with one weight for each cue."""

from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy  # Its parts load when first used.
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
CuedTrace = tuple[Sequence[Iterable[str]], int]  # Each step's cues, and the decisive step.

PENALTIES = (30.0, 5.0, 1.0)  # Strongest first, so that each fit starts from a simpler one.
SEARCH = {"maxiter": 40, "ftol": 1e-5, "maxcor": 5}  # Only the order of steps need settle.
TIE = 1e-9


@dataclass(frozen=True)
class Examples:
    """Traces end to end: a row for each step, and a column for each cue."""

    cues: "scipy.sparse.csr_array"
    lengths: Integers
    labels: Integers  # Each trace's decisive step, which must be one of its own.

    @classmethod
    def of(cls, traces: Iterable[CuedTrace], known: Mapping[str, int]) -> Self:
        """`known` gives the cues' columns. Other cues are left out."""
        columns, ends = array("i"), array("i", [0])
        lengths, labels = [], []
        for steps, label in traces:
            for cues in steps:
                columns.extend(known[cue] for cue in dict.fromkeys(cues) if cue in known)
                ends.append(len(columns))
            lengths.append(len(steps))
            labels.append(label)
        parts = np.ones(len(columns), np.int8), np.asarray(columns), np.asarray(ends)
        matrix = scipy.sparse.csr_array(parts, shape=(len(ends) - 1, len(known)))
        return cls(matrix, np.array(lengths, np.int64), np.array(labels, np.int64))

    @property
    def starts(self) -> Integers:
        return np.cumsum(self.lengths) - self.lengths

    def where(self, traces: NDArray[np.bool_]) -> "Examples":
        rows = np.flatnonzero(np.repeat(traces, self.lengths))
        return Examples(self.cues[rows], self.lengths[traces], self.labels[traces])

    def below_best(self, weights: Floats) -> Floats:
        """Each step's score, less the best in its trace."""
        scores: Floats = self.cues @ weights
        scores -= np.repeat(np.maximum.reduceat(scores, self.starts), self.lengths)
        return scores


def number_cues(traces: Iterable[CuedTrace]) -> dict[str, int]:
    """Give a column to each cue that two steps have. Most pairs of words are seen only once."""
    seen = Counter[str]()
    for steps, _ in traces:
        for cues in steps:
            seen.update(dict.fromkeys(cues).keys())
    repeated = (cue for cue, times in seen.items() if times > 1)
    return {cue: column for column, cue in enumerate(repeated)}


def hits(examples: Examples, weights: Floats) -> Floats:
    """1 for each trace that it gets right. A tie of k steps earns 1/k, as a random pick would."""
    best = (examples.below_best(weights) > -TIE).astype(np.float64)
    tied = np.add.reduceat(best, examples.starts)
    earned: Floats = best[examples.starts + examples.labels] / tied
    return earned


def fit(examples: Examples) -> Floats:
    """The weights, under the penalty that does best on a quarter of the examples set aside."""
    weights: Floats = np.zeros(examples.cues.shape[1])
    aside = np.arange(len(examples.lengths)) % 4 == 3
    if not aside.any():
        return _minimise(examples, PENALTIES[-1], weights)
    fitting, checking = examples.where(~aside), examples.where(aside)
    trials = []
    for penalty in PENALTIES:
        weights = _minimise(fitting, penalty, weights)
        trials.append((hits(checking, weights).sum(), penalty, weights))
    _, penalty, weights = max(trials, key=lambda trial: trial[0])
    return _minimise(examples, penalty, weights)


def _minimise(examples: Examples, penalty: float, start: Floats) -> Floats:
    # A cue that is seen once teaches nothing.
    seen = np.flatnonzero(examples.cues.sum(axis=0) > 1)
    known = Examples(examples.cues[:, seen].astype(np.float64), examples.lengths, examples.labels)
    decisive = known.starts + known.labels

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = known.below_best(weights)
        odds = np.exp(scores)
        totals = np.add.reduceat(odds, known.starts)
        errors = odds / np.repeat(totals, known.lengths)
        errors[decisive] -= 1
        value = np.log(totals).sum() - scores[decisive].sum() + penalty * np.sum(weights**2) / 2
        return float(value), known.cues.T @ errors + penalty * weights

    weights = np.zeros_like(start)
    if seen.size:
        weights[seen] = scipy.optimize.minimize(
            loss, start[seen], jac=True, method="L-BFGS-B", options=SEARCH
        ).x
    return weights
