"""Who said what of which item."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

Value = str | float


class Level(StrEnum):
    NOMINAL = "nominal"
    ORDINAL = "ordinal"
    INTERVAL = "interval"
    RATIO = "ratio"


@dataclass
class Ratings:
    """Rater → item → value. A missing rating is absent; a judge's invalid one is None."""

    humans: dict[str, dict[str, Value]] = field(default_factory=dict)
    judges: dict[str, dict[str, Value | None]] = field(default_factory=dict)
    level: Level = Level.NOMINAL
    # Item → what errors are broken down by: its method, split or answer length.
    context: dict[str, dict[str, str]] = field(default_factory=dict)
    confidence: dict[str, dict[str, float]] = field(default_factory=dict)  # By judge and item.

    @cached_property
    def by_item(self) -> dict[str, list[Value]]:
        """The humans' values."""
        items: dict[str, list[Value]] = {}
        for said in self.humans.values():
            for item, value in said.items():
                items.setdefault(item, []).append(value)
        return items

    @cached_property
    def majority(self) -> dict[str, Value]:
        commonest = {
            item: Counter(values).most_common(1)[0] for item, values in self.by_item.items()
        }
        return {item: v for item, (v, n) in commonest.items() if 2 * n > len(self.by_item[item])}

    @cached_property
    def scale(self) -> list[Value]:
        """The values that humans used."""
        used = {value for values in self.by_item.values() for value in values}
        return sorted(used, key=sort_key)


def sort_key(value: Value) -> tuple[bool, Value]:
    """Numbers before words."""
    return isinstance(value, str), value


def shown(value: Value) -> str:
    return value if isinstance(value, str) else f"{value:g}"
