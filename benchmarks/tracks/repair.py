"""The repair track: a patch for the team that failed, judged by executing that team again."""

from benchmarks.causal.verification import recipe_of
from benchmarks.hashing import JsonObject
from benchmarks.repair.assessment import assess, replay_patched
from benchmarks.repair.cases import Case, Unseen
from benchmarks.repair.patches import InvalidPatch, Patch, read_patch, vocabulary
from benchmarks.traces import Trace
from benchmarks.tracks.base import (
    Constant,
    Conversation,
    MalformedReply,
    Metric,
    Setting,
    Track,
    read_reason,
)

TRIALS = 3


def _added(key: str, title: str, *, headline: bool = False) -> Metric:
    return Metric(
        key, title, headline, kind="mean", bounds=None, lower_is_better=True, is_paired=False
    )


class Repair(Track):
    name = "repair"
    task = "repair"
    title = "Repair"
    question = "Did the fix hold?"
    ranking = (
        "Entries are ranked by net fixes: the share of failing scenarios that a patch mends, seen "
        "and unseen, less the share of passing ones that it breaks."
    )
    item_metric = "fix"
    facets = ("persistence", "paths", "layer", "fault", "shape")
    needs = "a failure from `causal generate`, of a family that needs no --tasks"
    metrics = (
        Metric("net", "Net fixes", kind="mean", bounds=(-1, 1)),
        Metric("fix", "Fixed"),
        Metric("unseen", "Unseen fixed", kind="mean"),
        Metric("regression", "Regressions", kind="mean", lower_is_better=True),
        _added("added_steps", "Added steps", headline=True),
        Metric("prevented", "Fault prevented", headline=False),
        Metric("active", "Active recovery", headline=False),
        Metric("passive", "Passive success", headline=False),
        _added("added_calls", "Added tool calls"),
        _added("added_tokens", "Added tokens"),
    )
    constants = (Constant("No patch", "The team as it is", None),)

    def can_score(self, trace: Trace) -> bool:
        if trace.label is None or isinstance(recipe_of(trace, None), str):
            return False
        run = Case(trace.truth()["scenario"]).own.failed
        return not run.succeeded and trace.label.step in {event.index for event in run.struck}

    can_run = can_score

    def input_of(self, trace: Trace) -> JsonObject:
        """Trial replays run on the scenario, which `request` does not send."""
        return trace.input() | {"scenario": trace.truth()["scenario"]}

    def converse(self, trace_input: JsonObject, setting: Setting) -> Conversation:
        request = self.request(trace_input, setting) | {"vocabulary": vocabulary()}
        left = TRIALS
        while "patch" not in (reply := (yield {**request, "trials_left": left})):
            if "trial" not in reply:
                raise MalformedReply('the reply has no "patch" (send {} for no change) or "trial"')
            if not left:
                raise MalformedReply(f'all {TRIALS} trials are used, so send a "patch"')
            run = replay_patched(Case(trace_input["scenario"]), _patch(reply, "trial", trace_input))
            request = {
                "task": self.task,
                "succeeded": not run.failed,
                "steps": run.input()["steps"],
            }
            left -= 1
        patch = _patch(reply, "patch", trace_input).to_json()
        return {"patch": patch, "trials": TRIALS - left} | read_reason(reply)

    def grade(self, truth: JsonObject, prediction: JsonObject | None) -> dict[str, float]:
        if prediction is None:  # Nothing is applied, so nothing is mended or broken.
            keys = ("net", "fix", "regression", "prevented", "active", "passive")
            return dict.fromkeys(keys + ("unseen",) * bool(_unseen(truth)), 0)
        case, patch = Case(truth["scenario"]), Patch.model_validate(prediction["patch"])
        return assess(case, truth["label"]["step"], _unseen(truth), patch)

    def tell(self, prediction: JsonObject) -> str:
        patch = prediction["patch"]
        parts = [f"{name}'s prompt" for name in patch.get("prompts", ())]
        parts += [*patch.get("tools", ()), *["the harness"] * ("harness" in patch)]
        more = f" and {len(parts) - 3} more" * (len(parts) > 3)
        return f"changes {', '.join(parts[:3])}{more}" if parts else "no change"


def with_unseen(trace: Trace) -> Trace:
    """A split keeps its unseen scenarios, so that they are versioned and are searched for once."""
    unseen = [each.model_dump(mode="json") for each in _unseen(trace.truth())]
    return trace.model_copy(update={"unseen": unseen})


def _unseen(truth: JsonObject) -> list[Unseen]:
    if "unseen" in truth:
        return [Unseen.model_validate(each) for each in truth["unseen"]]
    return Case(truth["scenario"]).find_unseen(truth["label"]["step"])


def _patch(reply: JsonObject, key: str, trace_input: JsonObject) -> Patch:
    try:
        return read_patch(reply[key], trace_input["agents"], trace_input["tools"])
    except InvalidPatch as error:
        raise MalformedReply(f'"{key}" {error}') from None
