"""The digests by which two runs are seen to agree."""

from collections.abc import Mapping

from benchmarks.hashing import JsonObject, digest

DIGEST_FORMAT = 1


def predictions_digest(predictions: Mapping[str, JsonObject | None]) -> str:
    """Covers each item's key and prediction (None where it failed), and no order, log or time."""
    return digest({"format": DIGEST_FORMAT, "predictions": dict(predictions)})
