"""Generates a suite: places each scenario's faults, and keeps the failures that replay can label."""

from collections import Counter
from collections.abc import Iterator
from itertools import count as count_up
from random import Random

from benchmarks.causal.dice import Dice
from benchmarks.causal.executor import Stage, execute
from benchmarks.causal.faults import fault_kinds
from benchmarks.causal.labelling import Drop, label_run, others_are_plainly_harmless
from benchmarks.causal.recipes import PlacedFault, Recipe, record
from benchmarks.causal.runs import Event, Run
from benchmarks.causal.scenarios import FaultChoice, Scenario, Split, scenarios_of
from benchmarks.causal.teams import MAX_STEPS, MIN_STEPS
from benchmarks.causal.turns import Action
from benchmarks.hashing import keyed_digest
from benchmarks.traces import Trace

TRIES_PER_FAULT = 3
MAX_BACKGROUND = 3
# How far a fault may land from the position drawn for it, as a share of the run.
REACH = 0.1


def generate(
    seed: str, count: int, *, split: Split = "dev", dropped: Counter[str] | None = None
) -> Iterator[Trace]:
    """Exactly `count` failed, labelled traces. Runs that give none are counted in `dropped`."""
    for number in range(count):
        # Drawn once per trace and not per try, or drops would skew where decisive steps fall.
        position = Dice(seed).fraction("position", split, number)
        for attempt in count_up():
            made = _make_trace(keyed_digest(seed, [split, number, attempt]), split, position)
            if isinstance(made, Trace):
                yield made
                break
            if dropped is not None:
                dropped[made.value] += 1


def _make_trace(seed: str, split: Split, position: float) -> Trace | Drop:
    rng = Dice(seed).stream("scenario")
    family, scenario = rng.choice(scenarios_of(split))
    recipe = Recipe(seed=seed, family=family, shape=rng.choice(scenario.shapes))
    stage = recipe.stage()
    recipe, run = _add_background(recipe, stage, scenario, rng)
    target = position * len(run.events) - 0.5
    sites = [
        event
        for event in _sites(run, scenario.fault)
        if event.turn.operation.key in stage.task.essential
        and abs(event.index - target) <= max(1, REACH * len(run.events))
    ]
    sites.sort(key=lambda event: abs(event.index - target))
    for site in sites[:TRIES_PER_FAULT]:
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
    recipe: Recipe, stage: Stage, scenario: Scenario, rng: Random
) -> tuple[Recipe, Run]:
    """Add faults that strike and yet leave the run a success."""
    run = execute(stage)
    reviewed = {e.turn.operation.key for e in run.events if e.turn.action is Action.REVIEW}
    exposed = stage.task.essential - reviewed
    wanted = min(rng.randint(1, MAX_BACKGROUND), len(scenario.background))
    for choice in rng.sample(scenario.background, wanted):
        sites = [site for site in _sites(run, choice) if site.turn.operation.key not in exposed]
        for site in rng.sample(sites, min(TRIES_PER_FAULT, len(sites))):
            tried = _with_fault(recipe, choice, site)
            rerun = execute(stage, tried.injections())
            struck = len(rerun.struck) > len(run.struck)
            if struck and rerun.succeeded and others_are_plainly_harmless(stage, rerun):
                recipe, run = tried, rerun
                break
    return recipe, run


def _sites(run: Run, choice: FaultChoice) -> list[Event]:
    actions = fault_kinds()[choice.kind].actions
    return [e for e in run.events if e.turn.action in actions and not (e.turn.repeat or e.strikes)]


def _with_fault(recipe: Recipe, choice: FaultChoice, site: Event) -> Recipe:
    turn = site.turn
    placed = PlacedFault(**choice.model_dump(), operation=turn.operation.key, action=turn.action)
    return recipe.model_copy(update={"faults": (*recipe.faults, placed)})
