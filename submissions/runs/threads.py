"""Database work in threads that the runner starts."""

import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from django.db import connection

P = ParamSpec("P")
T = TypeVar("T")


def from_any_thread(function: Callable[P, T]) -> Callable[P, T]:
    """Django opens a connection for each thread, and nothing else would close theirs."""
    owner = threading.current_thread()

    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return function(*args, **kwargs)
        finally:
            if threading.current_thread() is not owner:
                connection.close()

    return call
