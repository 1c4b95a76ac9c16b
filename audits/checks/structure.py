"""Does the label fit its trace, and is the trace well formed?"""

import re
from datetime import datetime

from audits.checks.findings import Finding, Severity
from audits.checks.registry import Findings, Suite, label_check, suite_check, trace_check
from benchmarks.causal.families import FAMILIES, available_families
from benchmarks.causal.verification import disproof
from benchmarks.hashing import JsonObject
from benchmarks.matching import agent_key, bare_agent
from benchmarks.traces import Label, Step, Trace
from experiments.suite.verification import disprove, is_played, lacks_recording

PEOPLE = ("human", "user")


def _letters(agent: str) -> str:
    return re.sub(r"[\W_]", "", agent_key(agent))


def _nearest_turn(trace: Trace, label: Label) -> JsonObject | None:
    """The blamed agent's own step that is nearest to the labelled one, the earlier of two."""
    turns = [
        n for n, step in enumerate(trace.steps) if _letters(step.agent) == _letters(label.agent)
    ]
    if not turns:
        return None
    step = min(turns, key=lambda turn: abs(turn - label.step))
    return {"agent": trace.steps[step].agent, "step": step}


@label_check("step-out-of-range", Severity.BLOCKING)
def step_out_of_range(trace: Trace, label: Label) -> Finding | None:
    if trace.labelled_step:
        return None
    last = len(trace.steps) - 1
    evidence = f"The label names step {label.step}, and the trace has steps 0 to {last}."
    return Finding(evidence, (last,), _nearest_turn(trace, label))


@label_check("agent-not-speaker", Severity.BLOCKING)
def agent_not_speaker(trace: Trace, label: Label) -> Finding | None:
    step = trace.labelled_step
    if step is None or _letters(step.agent) == _letters(label.agent):
        return None
    evidence = f"The label blames {label.agent}, but step {label.step} is {step.agent}'s."
    fix = _nearest_turn(trace, label) or {"agent": step.agent, "step": label.step}
    return Finding(evidence, tuple(dict.fromkeys([label.step, fix["step"]])), fix)


@label_check("agent-spelling", Severity.WARNING)
def agent_spelling(trace: Trace, label: Label) -> Finding | None:
    turn = _nearest_turn(trace, label)
    if turn is None or bare_agent(label.agent) in {bare_agent(step.agent) for step in trace.steps}:
        return None
    # Scoring forgives letter case alone. With any other spelling, no method can be right.
    severity = None if agent_key(turn["agent"]) == agent_key(label.agent) else Severity.BLOCKING
    evidence = f"The label has {label.agent!r}, and the trace {turn['agent']!r}."
    return Finding(evidence, (turn["step"],), {**turn, "step": label.step}, severity=severity)


@trace_check("empty-step", Severity.WARNING)
def empty_step(trace: Trace) -> Finding | None:
    empty = tuple(n for n, step in enumerate(trace.steps) if not step.content.strip())
    listed = ", ".join(map(str, empty[:10])) + ("…" if len(empty) > 10 else "")
    return Finding(f"Nothing is said at step {listed}.", empty) if empty else None


@suite_check("missing-reason", Severity.WARNING)
def missing_reason(suite: Suite) -> Findings:
    if all(_lacks_reason(label) and _is_published(label) for _, label in suite.labelled):
        return  # The benchmark gives no reasons, which no review can mend.
    for trace, label in suite.labelled:
        if _lacks_reason(label) and trace.id not in suite.unchanged:
            evidence = f"The label does not say what is wrong with step {label.step}."
            yield trace.id, Finding(evidence, (label.step,))


def _lacks_reason(label: Label) -> bool:
    return not (label.reason or "").strip()


def _is_published(label: Label) -> bool:
    return bool(getattr(label, "annotated_by", None))


@label_check("label-on-user-turn", Severity.WARNING)
def label_on_user_turn(trace: Trace, label: Label) -> Finding | None:
    step = trace.labelled_step
    if step is None or agent_key(step.agent) not in PEOPLE:
        return None
    return Finding(f"Step {label.step} is the user's own turn, not an agent's.", (label.step,))


@trace_check("causal-order", Severity.WARNING)
def causal_order(trace: Trace) -> Finding | None:
    for index, step in enumerate(trace.steps):
        for parent in step.parents or ():
            if not 0 <= parent < index:
                return Finding(
                    f"Step {index} reads step {parent}, which is not before it.", (index,)
                )
            if _is_later(trace.steps[parent], step):
                evidence = f"Step {index} has an earlier time than step {parent}, which it reads."
                return Finding(evidence, (index, parent))
    return None


def _is_later(first: Step, second: Step) -> bool:
    try:
        began = datetime.fromisoformat(first.timestamp or "")
        return began > datetime.fromisoformat(second.timestamp or "")
    except (ValueError, TypeError):  # No time, or a zone on only one of them.
        return False


@suite_check("replay-fails", Severity.BLOCKING)
def replay_fails(suite: Suite) -> Findings:
    lacking = set(FAMILIES) - set(available_families(suite.tasks))
    for trace in suite.traces:
        scenario = trace.scenario
        if (
            trace.id in suite.unchanged
            or not isinstance(scenario, dict)
            or "generator" not in scenario
        ):
            continue
        if why := disproof(trace, suite.tasks):
            # With no task data nothing was disproved: it just could not be tried.
            severity = Severity.NOTE if str(scenario.get("family")) in lacking else None
            steps = (trace.label.step,) if trace.label else ()
            yield trace.id, Finding(f"Replay does not prove it: {why}", steps, severity=severity)


@suite_check("forks-do-not-verify", Severity.BLOCKING)
def forks_do_not_verify(suite: Suite) -> Findings:
    for trace in filter(is_played, suite.traces):
        if trace.id in suite.unchanged:
            continue
        steps = (trace.label.step,) if trace.label else ()
        if suite.recordings is None or lacks_recording(trace, suite.recordings):
            evidence = "Its recording is not here, so its forks could not be run again."
            yield trace.id, Finding(evidence, steps, severity=Severity.NOTE)
        elif why := disprove(trace, suite.recordings, suite.tasks):
            yield trace.id, Finding(f"Its recording does not prove it: {why}", steps)
