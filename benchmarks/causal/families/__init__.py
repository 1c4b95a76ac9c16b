"""Task families. A family is a module here with `make_task(rng: Random) -> Task`."""

from collections.abc import Callable
from functools import cache
from random import Random

from benchmarks.causal.plugins import discover
from benchmarks.causal.tasks import Task


@cache
def families() -> dict[str, Callable[[Random], Task]]:
    return discover(__name__, "make_task")
