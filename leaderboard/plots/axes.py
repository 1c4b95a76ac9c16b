"""Axes: where a value lies, as a share of the axis's length, and which values are named."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date

# As many as fit on a phone.
MOST_STEPS = 5
MOST_DECADES = 4
MOST_DATES = 3


@dataclass(frozen=True)
class Axis:
    title: str
    place: Callable[[float], float]
    ticks: dict[float, str]
    broken_at: float | None = None  # A share of the length, where the scale changes.
    minor: Sequence[float] = ()  # The ticks that a narrow plot leaves out.


def linear(low: float, high: float, start: float = 0, end: float = 1) -> Callable[[float], float]:
    if low == high:
        return lambda _: (start + end) / 2
    return lambda value: start + (end - start) * (value - low) / (high - low)


def _round_numbers(values: Iterable[float]) -> list[int]:
    """Evenly spaced whole numbers that take in zero and all of `values`."""
    spanned = [0, *(round(value, 6) for value in values)]
    low, high = min(spanned), max(spanned)
    if low == high:
        return [0, 1]
    least = max((high - low) / MOST_STEPS, 1)
    power = 10 ** math.floor(math.log10(least))
    step = next(n * power for n in (1, 2, 5, 10) if n * power >= least)
    return [n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1)]


def share_axis(title: str, shares: Iterable[float]) -> Axis:
    numbers = _round_numbers(100 * share for share in shares)
    ticks = {number / 100: f"{number}%".replace("-", "−") for number in numbers}
    return Axis(title, linear(min(ticks), max(ticks)), ticks)


def count_axis(title: str, counts: Iterable[float]) -> Axis:
    numbers = _round_numbers(counts)
    unit, suffix = next(
        each for each in ((10**6, "M"), (10**3, "k"), (1, "")) if numbers[1] >= each[0]
    )
    ticks: dict[float, str] = {n: f"{n // unit}{suffix}" if n else "0" for n in numbers}
    return Axis(title, linear(0, numbers[-1]), ticks)


def cost_axis(title: str, dollars: Iterable[float]) -> Axis:
    """Logarithmic. Zero has no logarithm, so it stands apart, before a break."""
    amounts = set(dollars)
    powers = [math.log10(amount) for amount in amounts if amount > 0]
    if not powers:
        return Axis(title, linear(0, 0), {0: "$0"})
    low = math.floor(min(powers))
    high = max(math.ceil(max(powers)), low + 1)
    has_free = 0 in amounts
    along = linear(low, high, 0.27 if has_free else 0.05, 0.95)
    named = range(low, high + 1)
    stride = math.ceil(len(named) / MOST_DECADES)
    ticks = {10.0**power: f"${10.0**power:,.{max(-power, 0)}f}" for power in named}
    return Axis(
        title,
        lambda amount: along(math.log10(amount)) if amount else 0.05,
        {0: "$0", **ticks} if has_free else ticks,
        broken_at=0.14 if has_free else None,
        minor=[10.0**power for power in named if (high - power) % stride],
    )


def date_axis(title: str, first: date, last: date) -> Axis:
    """Its values are the days' ordinals."""
    start, end = first.toordinal(), last.toordinal()
    step = max(math.ceil((end - start) / MOST_DATES), 1)
    if first.year != last.year:
        step = max((end - start) // 2, 1)
    days = [date.fromordinal(ordinal) for ordinal in range(end, start - 1, -step)]
    has_year = first.year != last.year or first == last
    ticks: dict[float, str] = {
        day.toordinal(): f"{day.day} {day:%b %Y}" if has_year else f"{day.day} {day:%b}"
        for day in reversed(days)
    }
    return Axis(title, linear(start, end, 0.07, 0.89), ticks)
