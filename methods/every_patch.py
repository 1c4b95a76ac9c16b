"""Apply every remedy there is, whatever went wrong."""

from methods.kit import Repair, Trace, Workshop, serve

HARNESS = {
    "retries": 5,
    "retry_writes": True,
    "timeout_seconds": 30,  # Long enough for a tool with every option on.
    "validation": "strict",
    "fallback": True,
    "redos": 3,
    "review_rate": 1,
}


def repair(trace: Trace, workshop: Workshop) -> Repair:
    patch = {
        "prompts": dict.fromkeys(trace.agents, workshop.instructions + workshop.checks),
        "tools": dict.fromkeys(trace.tools, dict.fromkeys(workshop.tool_options, True)),
        "harness": HARNESS,
    }
    return Repair(patch, "Every remedy at once.")


if __name__ == "__main__":
    serve(repair=repair)
