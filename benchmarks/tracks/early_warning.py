"""The early warning track: steps arrive one at a time, and the method may raise an alarm."""

from benchmarks.hashing import JsonObject
from benchmarks.traces import Trace
from benchmarks.tracks.base import (
    Constant,
    Conversation,
    Metric,
    Setting,
    Track,
    read_flag,
    read_reason,
)
from benchmarks.tracks.detection import false_alarms


class EarlyWarning(Track):
    name = "early-warning"
    task = "warn"
    title = "Early warning"
    question = "Did it notice in time?"
    ranking = (
        "Entries are ranked by right calls: an alarm between a failure's decisive step and its "
        "final answer, and none on a run that succeeds."
    )
    item_metric = "right"
    facets = ("outcome", "layer", "shape", "length")
    needs = 'a "label" or "failed": false'
    metrics = (
        Metric("right", "Right call"),
        Metric("caught", "Caught in time"),
        Metric(
            "delay", "Delay, steps", kind="mean", bounds=None, lower_is_better=True, is_paired=False
        ),
        Metric("false_alarms", "False alarms", lower_is_better=True),
        Metric("premature", "Too early", lower_is_better=True),
        Metric("false_alarms_clean", "False alarms, clean", headline=False, lower_is_better=True),
        Metric(
            "false_alarms_recovered",
            "False alarms, recovered",
            headline=False,
            lower_is_better=True,
        ),
    )
    constants = (
        Constant("Never warns", "Right on every run that succeeds", {"alarm": None}),
        Constant("Warns at once", "An alarm at the first step", {"alarm": 0}),
    )

    def can_score(self, trace: Trace) -> bool:
        return trace.label is not None or not trace.failed

    def converse(self, trace_input: JsonObject, setting: Setting) -> Conversation:
        """The first request brings the task too. An alarm ends the item."""
        opening = self.request(trace_input, setting)
        steps = opening.pop("steps")
        # A run that is cut off gives no answer, so all of its steps come in time.
        if steps[-1].get("action") in (None, "answer") and steps[1:]:
            steps = steps[:-1]
        for index, step in enumerate(steps):
            reply = yield {**opening, "index": index, "step": step}
            if read_flag(reply, "alarm"):
                return {"alarm": index} | read_reason(reply)
            opening = {"task": self.task}
        return {"alarm": None}

    def grade(self, truth: JsonObject, prediction: JsonObject | None) -> dict[str, float]:
        alarm = prediction["alarm"] if prediction else None
        if not truth["failed"]:
            is_raised = prediction is None or alarm is not None
            return {"right": not is_raised, **false_alarms(truth, is_raised)}
        # An alarm before the mistake is a guess: otherwise warning at once would catch all.
        delay = None if alarm is None else alarm - truth["label"]["step"]
        caught = delay is not None and delay >= 0
        grade = {"right": caught, "caught": caught, "premature": delay is not None and not caught}
        return {**grade, "delay": delay} if caught and delay is not None else {**grade}

    def tell(self, prediction: JsonObject) -> str:
        return "no alarm" if prediction["alarm"] is None else f"alarm at step {prediction['alarm']}"
