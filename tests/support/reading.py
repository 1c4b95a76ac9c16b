"""How well `causal-walk` reads generated failures."""

from collections import defaultdict

from methods import causal_walk, kit


def walk_hits(failures):
    """For each kind of fault, whether the decisive step was found in each of its traces."""
    by_kind = defaultdict(list)
    for trace in failures:
        prediction = causal_walk.attribute(kit.Trace.from_json(trace.input()))
        kind = getattr(trace.label, "fault", "natural")
        by_kind[kind].append(prediction.step == trace.label.step)
    return dict(sorted(by_kind.items()))
