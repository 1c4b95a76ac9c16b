"""What guessing scores on the attribution track."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TypeVar

from benchmarks.catalogue import category_key
from benchmarks.matching import agent_key, bare_agent
from benchmarks.traces import LAYERS, Label, Truth
from benchmarks.tracks import ATTRIBUTION, Track
from benchmarks.tracks.attribution import NO_BLAME, TOLERANCES, Blame

Name = TypeVar("Name", bound=str)


def random_guess(items: Sequence[tuple[Sequence[str], Truth]]) -> dict[str, float]:
    """Compute the expected share on each metric, for a speaker and a step drawn evenly and apart.

    An item is each step's agent, and its truth. With no labelled item there are no metrics.
    """
    chances = mean_by_metric([_chances(steps, t.label) for steps, t in items if t.label])
    if categories := _count_categories([truth.label for _, truth in items if truth.label]):
        chances["category"] = 1 / len(categories)
    return chances


def mean_by_metric(items: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Each metric's mean over the items that it applies to."""
    keys = dict.fromkeys(key for item in items for key in item)
    return {key: fmean(item[key] for item in items if key in item) for key in keys}


def _chances(steps: Sequence[str], label: Label) -> dict[str, float]:
    def within(tolerance: int) -> float:
        near = {a.step + off for a in label.accepted for off in range(-tolerance, tolerance + 1)}
        return sum(0 <= step < len(steps) for step in near) / len(steps)

    speakers = {agent_key(name) for name in set(steps)}
    pairs = {(agent_key(a.agent), a.step) for a in label.accepted}
    possible = [step for agent, step in pairs if agent in speakers and 0 <= step < len(steps)]
    faulty = label.faulty_steps.intersection(range(len(steps)))
    return {
        "step": within(0),
        "agent": len({agent for agent, _ in pairs} & speakers) / len(speakers),
        "both": len(possible) / len(speakers) / len(steps),
        **{key: within(tolerance) for tolerance, key in TOLERANCES.items()},
        **({"layer": 1 / len(LAYERS)} if label.layer else {}),
        **({"faulty_step": len(faulty) / len(steps)} if label.faulty_steps else {}),
    }


def _count_categories(labels: Sequence[Label]) -> Counter[str]:
    """Count them under the first spelling of each."""
    names = sorted(filter(None, (label.fault_category for label in labels)))
    spellings: dict[str, str] = {}
    return Counter(spellings.setdefault(category_key(name), name) for name in names)


def constant_guess(truths: Sequence[Truth]) -> Blame:
    """Choose the commonest labelled agent and step, whatever the order of the labels.

    Among equally common steps, the one nearest to all labels serves the ±k metrics best.
    """
    labels = [truth.label for truth in truths if truth.label]
    if not labels:
        return NO_BLAME
    agents = Counter(agent_key(label.agent) for label in labels)
    agent = _commonest(agents)
    spellings = Counter(bare_agent(x.agent) for x in labels if agent_key(x.agent) == agent)
    steps = Counter(label.step for label in labels)
    most = max(steps.values())
    step = min(
        (step for step, count in steps.items() if count == most),
        key=lambda step: (sum(abs(step - other) * n for other, n in steps.items()), step),
    )
    layers = Counter(label.layer for label in labels if label.layer)
    categories = _count_categories(labels)
    return Blame(
        _commonest(spellings),
        step,
        layer=_commonest(layers) if layers else None,
        category=_commonest(categories) if categories else None,
    )


def constant_pair(truths: Sequence[Truth]) -> Blame:
    """Choose the agent and step that are most often right together."""
    pairs: Counter[tuple[str, int]] = Counter()
    names: Counter[str] = Counter()
    for truth in truths:
        accepted = truth.label.accepted if truth.label else []
        pairs.update({(agent_key(answer.agent), answer.step) for answer in accepted})
        names.update(answer.agent for answer in accepted)
    agent, step = min(pairs, key=lambda pair: (-pairs[pair], pair))
    return Blame(
        _commonest({name: n for name, n in names.items() if agent_key(name) == agent}), step
    )


def constant_grades(truths: Sequence[Truth]) -> list[dict[str, float]]:
    """Grade the constant guess on each item. Both has its own: the commonest pair."""
    guess, pair = constant_guess(truths), constant_pair(truths)
    return [
        ATTRIBUTION.grade(truth, guess) | {"both": ATTRIBUTION.grade(truth, pair)["both"]}
        for truth in truths
    ]


def grade_constant(truths: Sequence[Truth], track: Track) -> list[dict[str, float]]:
    """Grade the constant guess that methods on a track are tested against."""
    if track is ATTRIBUTION:
        return constant_grades(truths)
    return [track.grade(truth, track.constants[0].prediction) for truth in truths]


def _commonest(counts: Mapping[Name, int]) -> Name:
    return min(counts, key=lambda name: (-counts[name], name))
