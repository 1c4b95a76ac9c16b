"""What a repair method works with: the vocabulary of patches, and trial replays."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from methods.kit.traces import Step, Trace

Patch = dict[str, Any]  # With any of "prompts", "tools" and "harness". {} changes nothing.


@dataclass(frozen=True)
class Replay:
    succeeded: bool
    trace: Trace  # The patched team's steps, with the prompts, tools and policy as they were.


class Workshop:
    def __init__(
        self, request: dict[str, Any], exchange: Callable[[dict[str, Any]], dict[str, Any]]
    ) -> None:
        vocabulary = request["vocabulary"]
        self.instructions: list[str] = vocabulary["instructions"]
        self.checks: list[str] = vocabulary["checks"]
        self.tool_options: dict[str, str] = vocabulary["tool_options"]  # Each with what it does.
        self.trials_left: int = request["trials_left"]
        self.trace = Trace.from_json(request)
        self._exchange = exchange

    def replay(self, patch: Patch) -> Replay:
        """Spend a trial: wait while the patched team runs the failed scenario again."""
        if not self.trials_left:
            raise RuntimeError("no trial is left: check workshop.trials_left before a replay")
        result = self._exchange({"trial": patch})
        self.trials_left = result["trials_left"]
        steps = tuple(Step.from_json(index, step) for index, step in enumerate(result["steps"]))
        return Replay(result["succeeded"], replace(self.trace, steps=steps))
