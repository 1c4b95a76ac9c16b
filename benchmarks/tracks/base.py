"""What a track defines: an item's exchanges, its reply schema and its metrics."""

from collections.abc import Generator
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from benchmarks.hashing import JsonObject

# Yields requests (the runner puts the id in front), is sent each reply, returns the prediction.
Conversation = Generator[JsonObject, JsonObject, JsonObject]


class MalformedReply(Exception):
    """Raised by a conversation at a reply that does not fit the track's schema."""


class Setting(StrEnum):
    WITH_ANSWER = "with-answer"
    WITHOUT_ANSWER = "without-answer"

    @property
    def label(self) -> str:
        return f"{self.value.removesuffix('-answer').capitalize()} the task's answer"


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    # A point of a curve says more about the labels than a small secret split can afford.
    headline: bool = True


class Track(Protocol):
    name: str
    task: str
    title: str
    question: str
    ranking: str  # A sentence on how entries are ranked.
    metrics: tuple[Metric, ...]  # The first one ranks.

    def converse(self, trace_input: JsonObject, setting: Setting) -> Conversation:
        """Hold one item's exchanges. `trace_input` is `Trace.input()`."""

    def grade(self, truth: JsonObject, prediction: JsonObject | None) -> dict[str, bool]:
        """Each metric that applies. `truth` is `Trace.truth()`; no prediction is wrong."""

    def measure(self, truth: JsonObject, prediction: JsonObject | None) -> dict[str, float]:
        """The numbers of an item that are neither right nor wrong, such as a confidence."""
