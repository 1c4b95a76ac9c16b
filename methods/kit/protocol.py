"""The method's side of the container protocol: one JSON line in, one JSON line out."""

from __future__ import annotations

import json
import os
import sys
import traceback
from collections.abc import Callable
from typing import Any, BinaryIO

from methods.kit.predictions import Prediction
from methods.kit.traces import Trace


def serve(attribute: Callable[[Trace], Prediction | None]) -> None:
    """Answer requests with `attribute` until the input closes. Returning None is "no answer".

    Whatever the method prints goes to its log. At an exception the process logs the traceback
    and ends: the platform counts that item as failed and starts a fresh one for the next.
    """
    requests, replies = _take_standard_streams()
    for line in requests:
        if not line.strip():
            continue
        try:
            reply = json.dumps(_reply(json.loads(line), attribute), default=_plain_number)
        except Exception:
            traceback.print_exc()
            _flush_log()
            os._exit(1)  # sys.exit would wait for the method's threads.
        _flush_log()
        replies.write(reply.encode() + b"\n")
        replies.flush()


def _reply(
    request: dict[str, Any], attribute: Callable[[Trace], Prediction | None]
) -> dict[str, Any]:
    task = request.get("task", "attribute")
    if task != "attribute":
        raise ValueError(f"this method serves the task 'attribute', not {task!r}")
    prediction = attribute(Trace.from_json(request))
    if prediction is None:
        prediction = Prediction(None, None)
    if not isinstance(prediction, Prediction):
        raise TypeError(f"a method returns a Prediction or None, not {prediction!r:.80}")
    return {"id": request["id"], **prediction.to_json()}


def _plain_number(value: Any) -> Any:
    """NumPy and PyTorch scalars, such as the result of `argmax`, are not JSON as they are."""
    if hasattr(value, "item"):
        return value.item()
    raise TypeError(f"a prediction holds text and numbers, not {value!r:.80}")


def _take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Done on descriptors, so that C libraries and child processes keep off the protocol too."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    sys.stdout.flush()
    sys.stdout = sys.stderr
    replies.write(b"\n")  # Ends any half line that was printed while the method loaded.
    return requests, replies


def _flush_log() -> None:
    for stream in (sys.__stdout__, sys.stderr):
        if stream is not None:
            stream.flush()
