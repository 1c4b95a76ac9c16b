"""Proves a stored trace again: runs its recipe, finds the label by replay, and compares."""

from itertools import zip_longest

from pydantic import ValidationError

from benchmarks.causal.executor import execute
from benchmarks.causal.labelling import Drop, label_run
from benchmarks.causal.recipes import GENERATOR_VERSION, Recipe, record
from benchmarks.hashing import JsonObject
from benchmarks.traces import Trace


def disproof(trace: Trace) -> str | None:
    """Why the trace does not verify, or None if it does. Its id may have been changed."""
    stored = trace.to_json()
    scenario = stored.get("scenario")
    if not isinstance(scenario, dict):
        return 'it has no "scenario" to replay, so it is not from `causal generate`'
    if (version := scenario.get("generator")) != GENERATOR_VERSION:
        return f"it is from generator {version!r:.20}, and this is generator {GENERATOR_VERSION}"
    try:
        recipe = Recipe.model_validate(scenario)
    except ValidationError as error:
        first = error.errors()[0]
        return f"scenario.{'.'.join(map(str, first['loc'])):.80} is invalid: {first['msg']}"
    stage, injections = recipe.stage(), recipe.injections()
    run = execute(stage, injections)
    label = None if run.succeeded else label_run(stage, injections, run)
    if isinstance(label, Drop):
        return f"its replay gives no label ({label.value})"
    replayed = record(recipe, stage, run, label).to_json() | {"id": trace.id}
    return _difference(stored, replayed, "")


def _difference(stored: object, replayed: object, place: str) -> str | None:
    if stored == replayed:
        return None
    if isinstance(stored, dict) and isinstance(replayed, dict):
        key = next(k for k in {**replayed, **stored} if _entry(stored, k) != _entry(replayed, k))
        inner = f"{place}.{key:.80}".lstrip(".")
        if key not in stored or key not in replayed:
            return f"{inner} is {'not in the replay' if key in stored else 'missing'}"
        return _difference(stored[key], replayed[key], inner)
    if isinstance(stored, list) and isinstance(replayed, list):
        if len(stored) != len(replayed):
            return f"{place} has {len(stored)} entries, but the replay gives {len(replayed)}"
        index = next(i for i, entry in enumerate(stored) if entry != replayed[i])
        return _difference(stored[index], replayed[index], f"{place}[{index}]")
    if isinstance(stored, str) and isinstance(replayed, str):
        pairs = enumerate(zip_longest(stored, replayed))
        start = max(0, next(i for i, (a, b) in pairs if a != b) - 20)
        stored, replayed = stored[start:], replayed[start:]
    return f"{place} has {stored!r:.80}, but the replay gives {replayed!r:.80}"


def _entry(mapping: JsonObject, key: str) -> tuple[bool, object]:
    return key in mapping, mapping.get(key)
