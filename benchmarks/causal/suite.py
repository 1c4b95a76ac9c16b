"""Generates a suite: places scenarios' faults, and keeps the failures that replay can label."""

from collections import Counter
from collections.abc import Iterator
from random import Random

from benchmarks.causal.dice import Dice
from benchmarks.causal.executor import Stage, execute
from benchmarks.causal.faults import fault_kinds
from benchmarks.causal.labelling import Drop, label_run, plainly_harmless
from benchmarks.causal.recipes import PlacedFault, Recipe, record
from benchmarks.causal.runs import Event, Run
from benchmarks.causal.scenarios import FaultChoice, Scenario, Split, scenarios_of
from benchmarks.causal.teams import MAX_STEPS, MIN_STEPS
from benchmarks.causal.turns import Action
from benchmarks.hashing import keyed_digest
from benchmarks.traces import Trace

TRIES_PER_FAULT = 3
MAX_BACKGROUND = 3
MAX_ATTEMPTS = 1000
# How far a fault may land from the position drawn for it, as a share of the run.
REACH = 0.1


def generate(
    seed: str, count: int, *, split: Split = "dev", dropped: Counter[str] | None = None
) -> Iterator[Trace]:
    """Exactly `count` failed, labelled traces. Runs that give none are counted in `dropped`."""
    for number in range(count):
        # Drawn once per trace and not per try, or drops would skew where decisive steps fall.
        position = Dice(seed).fraction("position", split, number)
        for attempt in range(MAX_ATTEMPTS):
            made = _make_trace(keyed_digest(seed, [split, number, attempt]), split, position)
            if isinstance(made, Trace):
                yield made
                break
            if dropped is not None:
                dropped[made.value] += 1
        else:
            raise RuntimeError(f"no {split} scenario fails at {position:.0%} of a run")


def _make_trace(seed: str, split: Split, position: float) -> Trace | Drop:
    rng = Dice(seed).stream("scenario")
    family, scenario = rng.choice(scenarios_of(split))
    recipe = Recipe(seed=seed, family=family, shape=rng.choice(scenario.shapes))
    stage = recipe.stage()
    run = execute(stage)
    target = position * len(run.events) - 0.5
    sites = [
        event
        for event in _sites(run, scenario.fault)
        if event.turn.operation.key in stage.task.essential
        and abs(event.index - target) <= max(1, REACH * len(run.events))
    ]
    if not sites:
        return Drop.NO_SITE
    sites.sort(key=lambda event: abs(event.index - target))
    sites = sites[:TRIES_PER_FAULT]
    recipe = _add_background(recipe, stage, run, scenario, sites, rng)
    for site in sites:
        broken = _with_fault(recipe, scenario.fault, site)
        run = execute(stage, broken.injections())
        if not run.succeeded:
            return _label(broken, stage, run)
    return Drop.DID_NOT_FAIL


def _label(recipe: Recipe, stage: Stage, run: Run) -> Trace | Drop:
    if not MIN_STEPS <= len(run.events) <= MAX_STEPS:
        return Drop.LENGTH
    label = label_run(stage, recipe.injections(), run)
    return label if isinstance(label, Drop) else record(recipe, stage, run, label)


def _add_background(
    recipe: Recipe, stage: Stage, clean: Run, scenario: Scenario, reserved: list[Event], rng: Random
) -> Recipe:
    """Try faults on spare or reviewed operations, and keep those that plainly do no harm."""
    reviewed = {e.turn.operation.key for e in clean.events if e.turn.action is Action.REVIEW}
    sheltered = stage.task.by_key.keys() - (stage.task.essential - reviewed)
    sheltered -= {event.turn.operation.key for event in reserved}
    tried = recipe
    for choice in rng.sample(scenario.background, len(scenario.background)):
        if sites := [s for s in _sites(clean, choice) if s.turn.operation.key in sheltered]:
            site = rng.choice(sites)
            sheltered.remove(site.turn.operation.key)
            tried = _with_fault(tried, choice, site)
    run = execute(stage, tried.injections())
    struck = {place for event in run.struck for place in event.strikes}
    harmful = {p for e in run.struck if not plainly_harmless(stage, run, e) for p in e.strikes}
    kept = tuple(tried.faults[place] for place in sorted(struck - harmful))
    return recipe.model_copy(update={"faults": kept[:MAX_BACKGROUND]})


def _sites(run: Run, choice: FaultChoice) -> list[Event]:
    actions = fault_kinds()[choice.kind].actions
    return [e for e in run.events if e.turn.action in actions and not e.turn.repeat]


def _with_fault(recipe: Recipe, choice: FaultChoice, site: Event) -> Recipe:
    turn = site.turn
    placed = PlacedFault(**choice.model_dump(), operation=turn.operation.key, action=turn.action)
    return recipe.model_copy(update={"faults": (*recipe.faults, placed)})
