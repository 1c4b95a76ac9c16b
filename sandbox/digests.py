"""The digests by which two runs are seen to agree."""

from collections.abc import Iterable, Mapping

from benchmarks.hashing import JsonObject, digest
from benchmarks.traces import Trace

DIGEST_FORMAT = 1


def predictions_digest(predictions: Mapping[str, JsonObject | None]) -> str:
    """Covers each item's key and prediction (None where it failed), and no order, log or time."""
    return digest({"format": DIGEST_FORMAT, "predictions": dict(predictions)})


def traces_digest(traces: Iterable[Trace]) -> str:
    """The digest that a split version of these traces has."""
    return digest(sorted((t.id, digest(t.input()), digest(t.truth())) for t in traces))
