"""Stands between agents and tools: validates arguments and enforces the timeout."""

import json
from collections.abc import Mapping
from functools import lru_cache

from jsonschema import Draft202012Validator

from benchmarks.causal.tasks import Value, World
from benchmarks.causal.teams import Policy
from benchmarks.causal.turns import Move, Turn

SLOW_SHARE = 0.06


def latency(fraction: float) -> float:
    """Seconds that a tool takes, from a uniform draw. A few calls stall."""
    return 12 + 300 * fraction if fraction < SLOW_SHARE else 0.2 + 4 * fraction


def serve(turn: Turn, world: World, policy: Policy, seconds: float) -> Move:
    arguments = turn.reading
    if policy.validate_arguments and (complaint := _validate(turn, arguments)):
        return Move(arguments, problem=f"invalid arguments: {complaint}")
    reply = world.call(str(turn.route.via), arguments)
    # The tool has run all the same, which is why retrying a write is not free.
    if seconds > policy.timeout_seconds:
        return Move(arguments, None, f"timed out after {policy.timeout_seconds:g} s", reply)
    return Move(arguments, reply.value, reply.error, reply)


def _validate(turn: Turn, arguments: Mapping[str, Value]) -> str | None:
    return _complaint(json.dumps(turn.schema["parameters"]), json.dumps(arguments))


@lru_cache(maxsize=1024)
def _complaint(schema: str, arguments: str) -> str | None:
    """Worded here, since the library's messages change between its versions."""
    errors = Draft202012Validator(json.loads(schema)).iter_errors(json.loads(arguments))
    return min((f"{error.json_path} breaks '{error.validator}'" for error in errors), default=None)
