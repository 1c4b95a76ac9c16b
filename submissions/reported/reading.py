"""Reading a reported file, with the readers of `blameboard score`."""

import json

from benchmarks.errors import InputError
from benchmarks.formats.predictions import parse_predictions
from benchmarks.formats.text import MEGABYTE
from benchmarks.hashing import JsonObject
from benchmarks.models import Split, Success
from benchmarks.pairing import pair_entries
from benchmarks.plausibility import plausibility_warnings
from submissions.reported.labels import open_items, reportable_splits

MAX_FILE_BYTES = 10 * MEGABYTE


def read_reported(
    split: Split, name: str, data: bytes, first_step: int
) -> tuple[dict[str, JsonObject], list[str]]:
    """The predictions by item name, and any signs that they are numbered or meant otherwise."""
    if len(data) > MAX_FILE_BYTES:
        raise InputError(
            f"{name}: is over the limit of {MAX_FILE_BYTES // MEGABYTE} MB. "
            "Keep only id, agent and step."
        )
    traces = [item.trace() for item in open_items(split).select_related("input", "truth")]
    passed_over = _ids_beside(split) - {trace.id for trace in traces}
    try:
        entries = [each for each in parse_predictions(data, name) if each.id not in passed_over]
        if not entries:
            raise InputError(f"{name}: no prediction is for {split}. Check the split.")
        paired = pair_entries(entries, traces).entries
    except InputError as error:
        # The readers speak of the options of `score`.
        cause, advice, _ = str(error).partition("Check --data")
        part = "" if split.labels_are_public else ": only its dev items are scored"
        raise InputError(cause + (f"Check the split{part}." if advice else "")) from None
    predictions = {id: entry.prediction(first_step) for id, entry in paired.items()}
    return predictions, plausibility_warnings(traces, paired, first_step)


def _ids_beside(split: Split) -> set[str]:
    """What a file may cover too: the benchmark's other subsets, and dev runs that did not fail."""
    successes = Success.objects.filter(split__hidden_twin=split).values_list("line", flat=True)
    ids = {json.loads(line)["id"] for line in successes}
    for subset in reportable_splits().filter(benchmark=split.benchmark).exclude(pk=split.pk):
        ids.update(open_items(subset).values_list("name", flat=True))
    return ids
