"""Change nothing."""

from methods.kit import Repair, Trace, Workshop, serve


def repair(trace: Trace, workshop: Workshop) -> Repair:
    return Repair({}, "The team is left as it is.")


if __name__ == "__main__":
    serve(repair=repair)
