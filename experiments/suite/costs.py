"""What a played suite is likely to cost."""

from experiments.suite.planning import Plan, list_orders
from experiments.suite.scenarios import Kind
from sandbox.gateway.providers import Model
from sandbox.model_calls import Usage

# For each trace on short tasks, with the runs that were dropped on the way. The failures' figures
# are about those of the sample.
CALLS: dict[Kind, int] = {"natural": 400, "injected": 120, "clean": 8, "recovered": 20}
INPUT_TOKENS, OUTPUT_TOKENS = 360, 15  # For each call: the means of 666 to SmolLM3-3B.
# Full tasks take more replies, and their conversations grow.
LONGER_RUNS, LONGER_REQUESTS, LONGER_REPLIES = 3, 5, 3


def estimate_usage(plan: Plan, model: Model) -> Usage:
    """Estimate what the plan will buy. A model that seldom fails, or that reasons, takes more."""
    calls = sum(CALLS[order.kind] for order in list_orders(plan))
    tokens_in, tokens_out = INPUT_TOKENS, OUTPUT_TOKENS
    if not plan.short:
        calls *= LONGER_RUNS
        tokens_in *= LONGER_REQUESTS
        tokens_out *= LONGER_REPLIES
    tokens = calls * tokens_in, calls * tokens_out
    return Usage(calls, *tokens, model.cost(*tokens))
