"""Add fixed instructions to each agent's prompt, by its role, without reading the steps."""

from methods.kit import Repair, Trace, Workshop, serve
from methods.vocabulary import instructions

# Against the commonest causes in generated dev traces. More sentences break more than they mend.
LEAD = "Orchestrator"
REVIEWER = ("sign by sign", "its own name", "never round", "The example")
BY_NAME = {
    LEAD: ("exactly the inputs", "sign by sign", "exactly the operation", "never guess"),
    "Verifier": REVIEWER,
    "Editor": REVIEWER,
}
WORKER = ("sign by sign", "Reread your rules", "a note", "latest call")
PEER = ("sign by sign", "Reread your rules", "a note", "exactly the inputs")  # Plans too.


def repair(trace: Trace, workshop: Workshop) -> Repair:
    others = WORKER if LEAD in trace.agents else PEER
    prompts = {name: instructions(workshop, BY_NAME.get(name, others)) for name in trace.agents}
    return Repair({"prompts": prompts}, "Instructions against each role's commonest mistakes.")


if __name__ == "__main__":
    serve(repair=repair)
