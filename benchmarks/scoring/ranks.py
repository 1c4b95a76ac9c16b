"""Ranks, and the range of ranks that paired tests of all entries leave open."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.comparisons import moments, sign_flip_p
from benchmarks.stats.intervals import ALPHA, Floats, group_codes

Scores = NDArray[Any]  # Entries × items.
Pairs = tuple[NDArray[np.intp], NDArray[np.intp]]


@dataclass(frozen=True)
class Place:
    rank: int
    best: int
    worst: int
    beats_baseline: bool | None
    trails_baseline: bool | None = None


def rank(scores: Scores, groups: Sequence[str], baseline: Scores | None = None) -> list[Place]:
    """Give each row its place. Higher is better, and equal means share a rank.

    All the ranges hold together with 95% confidence. Each test against the baseline stands alone.
    """
    count = len(scores)
    if not count:
        return []
    sums = _group_sums(scores, groups)
    totals = sums.sum(axis=1).round(9)  # The order of adding must not break a tie.
    ranks = 1 + count - np.searchsorted(np.sort(totals), totals, side="right")

    first, second = np.triu_indices(count, 1)
    differ = holm(_p_values(sums, (first, second))) & (totals[first] != totals[second])
    first, second = first[differ], second[differ]
    first_wins = totals[first] > totals[second]
    best = 1 + np.bincount(np.where(first_wins, second, first), minlength=count)
    worst = count - np.bincount(np.where(first_wins, first, second), minlength=count)

    beats: list[bool | None] = [None] * count
    trails = beats
    if baseline is not None:
        total, squares, fourths = moments(sums - _group_sums(np.reshape(baseline, (1, -1)), groups))
        is_clear = sign_flip_p(total, squares, fourths) <= ALPHA
        beats, trails = (is_clear & (total > 0)).tolist(), (is_clear & (total < 0)).tolist()
    rows = zip(ranks.tolist(), best.tolist(), worst.tolist(), beats, trails, strict=True)
    return [Place(*row) for row in rows]


def holm(p_values: Floats) -> NDArray[np.bool_]:
    """Which hypotheses Holm's procedure rejects."""
    ordered = np.sort(p_values)
    kept = ordered > ALPHA / np.arange(len(ordered), 0, -1)
    return p_values < (float(ordered[kept.argmax()]) if kept.any() else np.inf)


def _group_sums(scores: Scores, groups: Sequence[str]) -> Floats:
    if np.shape(scores)[1:] != (len(groups),) or not np.isfinite(scores).all():
        raise ValueError("Every entry needs one finite score for each item.")
    codes = group_codes(groups)
    if len(set(groups)) == len(groups):
        return np.asarray(scores, dtype=float)
    return np.array([np.bincount(codes, weights=row) for row in scores])


def _p_values(sums: Floats, pairs: Pairs) -> Floats:
    """Expanding (a - b)² and (a - b)⁴ turns the sums for all pairs into matrix products."""
    if ((sums == 0) | (sums == 1)).all():
        return _p_values_of_marks(sums, pairs)
    first, second = pairs
    totals, squared = sums.sum(axis=1), sums * sums
    total = totals[first] - totals[second]
    gram, gram_of_squares, skew = sums @ sums.T, squared @ squared.T, (squared * sums) @ sums.T
    squares = gram.diagonal()[first] + gram.diagonal()[second] - 2 * gram[pairs]
    size = gram_of_squares.diagonal()[first] + gram_of_squares.diagonal()[second]
    fourths = size + (6 * gram_of_squares - 4 * (skew + skew.T))[pairs]
    # Between rows that are nearly equal, the expansion is mostly rounding error.
    for at in np.flatnonzero(fourths < 1e-7 * size):
        total[at], squares[at], fourths[at] = moments(sums[first[at]] - sums[second[at]])
    return sign_flip_p(total, squares, fourths)


def _p_values_of_marks(marks: Floats, pairs: Pairs) -> Floats:
    """For marks of 0 or 1. A test needs only two counts, which most pairs share with others."""
    first, second = pairs
    right, both_right = marks.sum(axis=1), (marks @ marks.T)[pairs]
    lead = np.abs(right[first] - right[second])
    disagreements = right[first] + right[second] - 2 * both_right
    base = marks.shape[1] + 1
    distinct, places = np.unique(disagreements * base + lead, return_inverse=True)
    disagreements, lead = np.divmod(distinct, base)
    return sign_flip_p(lead, disagreements, disagreements)[places]
