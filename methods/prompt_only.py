"""Add the same instructions to every agent's prompt, without reading the steps."""

from methods.kit import Repair, Trace, Workshop, serve
from methods.vocabulary import instructions

PHRASES = ("sign by sign", "exactly the inputs", "has arrived", "never round")


def repair(trace: Trace, workshop: Workshop) -> Repair:
    patch = {"prompts": dict.fromkeys(trace.agents, instructions(workshop, PHRASES))}
    return Repair(patch, "Instructions against the commonest mistakes.")


if __name__ == "__main__":
    serve(repair=repair)
