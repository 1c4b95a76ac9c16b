"""The detection track: given a finished run with no outcome, did it fail?"""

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
    read_share,
)

RECOVERED = ("active_recovery", "passive_success")


def false_alarms(truth: JsonObject, is_raised: bool) -> dict[str, bool]:
    """On a run that succeeded. It is recovered if a fault struck it all the same."""
    kind = "recovered" if truth.get("outcome") in RECOVERED else "clean"
    return {"false_alarms": is_raised, f"false_alarms_{kind}": is_raised}


class Detection(Track):
    name = "detection"
    task = "detect"
    title = "Detection"
    question = "Did the run fail?"
    ranking = "Entries are ranked by AUROC, among failed, clean and recovered runs."
    item_metric = "accuracy"
    facets = ("outcome", "layer", "shape", "length")
    needs = "an outcome"
    metrics = (
        Metric("auroc", "AUROC", kind="auroc", positives="recall"),
        Metric("precision", "Precision", is_paired=False),
        Metric("recall", "Recall"),
        Metric("false_alarms_clean", "False alarms, clean", lower_is_better=True),
        Metric("false_alarms_recovered", "False alarms, recovered", lower_is_better=True),
        Metric("false_alarms", "False alarms, all", headline=False, lower_is_better=True),
        Metric("accuracy", "Accuracy", headline=False),
    )
    constants = (Constant("Constant guess", "Says that every run failed", {"failed": True}),)

    def can_score(self, trace: Trace) -> bool:
        return True

    def converse(self, trace_input: JsonObject, setting: Setting) -> Conversation:
        reply = yield self.request(trace_input, setting)
        return (
            {"failed": read_flag(reply, "failed")} | read_share(reply, "score") | read_reason(reply)
        )

    def grade(self, truth: JsonObject, prediction: JsonObject | None) -> dict[str, float]:
        failed: bool = truth["failed"]
        # No answer is the wrong one, with a score beyond any that a method can give.
        said = prediction["failed"] if prediction else not failed
        score = prediction.get("score", float(said)) if prediction else -1.0 if failed else 2.0
        return {
            "auroc": score,
            "accuracy": said == failed,
            **({"precision": failed} if said else {}),
            **({"recall": said} if failed else false_alarms(truth, said)),
        }

    def tell(self, prediction: JsonObject) -> str:
        score = f" (score {prediction['score']:.2f})" if "score" in prediction else ""
        return ("failed" if prediction["failed"] else "succeeded") + score
