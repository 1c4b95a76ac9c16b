"""Where answers are bought: each once, and within a budget."""

import json
import threading
from collections.abc import Callable
from dataclasses import replace

from benchmarks.hashing import JsonObject, digest
from experiments.store import Purchase, Store
from sandbox.gateway.gateway import AnyGateway
from sandbox.model_calls import Call, Usage, sum_usage
from sandbox.outcomes import PlatformFault

# Takes a route, such as "chat/completions", and a request.
Provider = Callable[[str, JsonObject], Call]


class NotRecorded(PlatformFault):
    """With no provider, the recording lacks something, or does not bear out what it says."""


class CallsSpent(PlatformFault):
    """As many answers were bought as were allowed."""


class Stopped(PlatformFault):
    """The work was stopped. What was bought is kept."""


def buy_through(gateway: AnyGateway) -> Provider:
    """Make a provider of a gateway, which meters each call and keeps to its wallet."""

    def buy(route: str, request: JsonObject) -> Call:
        item = gateway.open_item("")
        response = item.handle("POST", f"/v1/{route}", json.dumps(request).encode())
        if calls := item.close():
            return calls[0]
        return Call("", 0, response.status, json.loads(response.body))

    return buy


class Meter:
    """A provider that adds up what is bought, and keeps to a number of calls. Thread-safe."""

    def __init__(self, provider: Provider, max_calls: int | None) -> None:
        self.usage = Usage()
        self._provider = provider
        self._max_calls = max_calls
        self._begun = 0
        self._lock = threading.Lock()

    def __call__(self, route: str, request: JsonObject) -> Call:
        with self._lock:
            if self._max_calls is not None and self._begun >= self._max_calls:
                raise CallsSpent(f"The budget of {self._max_calls:,} model calls is spent.")
            self._begun += 1
        call = self._provider(route, request)
        with self._lock:
            self.usage += sum_usage([call])
        return call


class Buyer:
    """Takes an answer from the store, or else buys it and stores it at once. Thread-safe."""

    def __init__(self, store: Store, provider: Provider | None, seed: str | None) -> None:
        self.stopped = threading.Event()
        self._store = store
        self._provider = provider
        self._seed = seed

    def check_running(self) -> None:
        if self.stopped.is_set():
            raise Stopped("The work was stopped.")

    def find(self, purchase: Purchase) -> Call | None:
        return self._store.find_call(purchase)

    def fetch(self, purchase: Purchase, route: str, request: JsonObject) -> Call:
        """Give the answer to a request. Raises a PlatformFault when none can be had."""
        call = self.find(purchase)
        # A refusal that cost nothing is asked again, as its cause may have been mended since.
        if call and (call.status == 200 or call.input_tokens or self._provider is None):
            return call
        if self._provider is None:
            raise NotRecorded(f"The recording lacks a model call of {purchase.attempt}.")
        self.check_running()
        if self._seed is not None and "messages" in request:
            request = request | {"seed": int(digest([self._seed, *purchase])[:7], 16)}
        call = self._provider(route, request)
        call = replace(call, seconds=round(call.seconds, 3))
        self._store.add_call(purchase, call)
        return call
