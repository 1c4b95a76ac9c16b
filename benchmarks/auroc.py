"""AUROC as a mean over items, so that intervals, paired tests and ranks apply to it as they are."""

import numpy as np
from numpy.typing import NDArray

from benchmarks.intervals import Floats


def pseudo_values(scores: Floats, is_positive: NDArray[np.bool_]) -> Floats:
    """Their mean is the AUROC, and that mean's variance is DeLong's. NaN with a single class."""
    positives, negatives = scores[is_positive], scores[~is_positive]
    values = np.full(len(scores), np.nan)
    if len(positives) and len(negatives):
        above, below = _placements(positives, negatives), 1 - _placements(negatives, positives)
        area = above.mean()
        values[is_positive] = area + (above - area) * len(scores) / len(positives)
        values[~is_positive] = area + (below - area) * len(scores) / len(negatives)
    return values


def _placements(scores: Floats, others: Floats) -> Floats:
    """The share of `others` under each score. A tie counts half."""
    others = np.sort(others)
    under = np.searchsorted(others, scores, "left") + np.searchsorted(others, scores, "right")
    return under / (2 * len(others))
