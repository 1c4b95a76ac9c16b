"""Confidence intervals for shares of items."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def proportion(outcomes: Sequence[bool], groups: Sequence[str] | None = None) -> Estimate | None:
    """The share that is true, with its 95% Wilson interval, or None for no outcomes.

    Items of one group may be right or wrong together, so they count as fewer items.
    """
    if not outcomes:
        return None
    share = sum(outcomes) / len(outcomes)
    size = len(outcomes) / (1.0 if groups is None else _design_effect(outcomes, groups, share))
    pull = _Z**2 / size
    centre = (share + pull / 2) / (1 + pull)
    margin = _Z * math.sqrt((share * (1 - share) + pull / 4) / size) / (1 + pull)
    # At the ends, rounding could leave the share just outside its own interval.
    return Estimate(
        share, 0.0 if share == 0 else centre - margin, 1.0 if share == 1 else centre + margin
    )


def _design_effect(outcomes: Sequence[bool], groups: Sequence[str], share: float) -> float:
    """The cluster-robust variance of the share, over its variance for independent items."""
    count, sizes = len(outcomes), Counter(groups)
    hits = Counter(group for group, hit in zip(groups, outcomes, strict=True) if hit)
    # Kish's effect when a group's items always agree: assumed where the data cannot tell.
    worst = sum(size**2 for size in sizes.values()) / count
    if share in (0, 1) or len(sizes) == 1:
        return worst
    spread = sum((hits[group] - size * share) ** 2 for group, size in sizes.items())
    # Both variances are taken about an estimated mean; this removes the bias of each.
    correction = (count - 1) / (count - worst)
    return min(worst, max(1.0, correction * spread / (count * share * (1 - share))))
