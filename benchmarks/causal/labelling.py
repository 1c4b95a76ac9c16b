"""Finds the decisive step of a failed run by replay."""

from collections.abc import Sequence
from enum import StrEnum

from benchmarks.causal.executor import Injection, Stage, execute
from benchmarks.causal.faults.base import contrast
from benchmarks.causal.runs import Event, Run
from benchmarks.traces import Label


class Drop(StrEnum):
    """Why a run gives no trace."""

    NO_SITE = "no_site"
    DID_NOT_FAIL = "did_not_fail"
    NO_DECISIVE_STEP = "no_decisive_step"
    SEVERAL_DECISIVE_FAULTS = "several_decisive_faults"
    AMBIGUOUS = "ambiguous"
    OTHER_OUTCOME = "other_outcome"
    FAILED_UNPROVOKED = "failed_unprovoked"
    LENGTH = "length"


def correct(stage: Stage, injections: Sequence[Injection], event: Event) -> Run:
    """Replay with this step's faults off from it on.

    Earlier steps come out the same, so the step has the inputs that it really had.
    """
    return execute(stage, injections, dict.fromkeys(event.strikes, event.index))


def label_run(stage: Stage, injections: Sequence[Injection], run: Run) -> Label | Drop:
    if run.succeeded:
        return Drop.DID_NOT_FAIL
    # Correcting a step that no fault struck replays the same failure, so those are not tried.
    replays = [(event, correct(stage, injections, event)) for event in run.struck]
    cures = [(event, replay) for event, replay in replays if replay.succeeded]
    if not cures:
        return Drop.NO_DECISIVE_STEP
    if len({place for event, _ in cures for place in event.strikes}) > 1:
        return Drop.SEVERAL_DECISIVE_FAULTS
    (decisive, replay), *later_cures = cures
    # If correcting another operation is enough, this step did no harm: no reader could pick it.
    elsewhere = any(event.turn.operation is not decisive.turn.operation for event, _ in later_cures)
    others = [event for event in run.struck if event.strikes != decisive.strikes]
    if elsewhere or not all(plainly_harmless(stage, run, event) for event in others):
        return Drop.AMBIGUOUS
    return _describe(injections[decisive.strikes[0]], decisive, run, replay)


def plainly_harmless(stage: Stage, run: Run, event: Event) -> bool:
    """Whether a reader can see that a step did no harm: its work was spare, or was done again."""
    return event.turn.operation.key not in stage.task.essential or bool(run.redone(event))


def _describe(injection: Injection, decisive: Event, run: Run, replay: Run) -> Label:
    fault, turn, move = injection.fault, decisive.turn, decisive.move
    healthy = {event.turn.key: event for event in replay.events}
    path = {decisive.index: decisive}
    for event in run.events[decisive.index + 1 :]:
        twin = healthy.get(event.turn.key)
        changed = not twin or twin.move != event.move
        carried = changed and not path.keys().isdisjoint(event.parents)
        if carried or event.strikes == decisive.strikes:
            path[event.index] = event
    visible = (event for event in path.values() if event.delta or event.move.problem)
    right = healthy[turn.key].move
    detail = (
        contrast(move.arguments, right.arguments)
        or contrast({"the value": move.value}, {"the value": right.value})
        or contrast(decisive.delta, healthy[turn.key].delta)
    )
    return Label.model_validate(
        {
            "agent": turn.agent,
            "step": decisive.index,
            "layer": fault.layer,
            "reason": f"{turn.agent} {fault.summary}. For `{turn.operation.key}`, {detail}.",
            "fault": fault.kind,
            "persistent": injection.persistent,
            "path": list(path),
            "symptom": next(visible, run.events[-1]).index,
        }
    )
