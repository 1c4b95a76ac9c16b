"""One attempt's view of the gateway: it serves kept replies, buys the rest, and notes each step."""

import json
import threading
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from benchmarks.errors import InputError
from benchmarks.hashing import JsonObject, digest
from experiments.attempts import Attempt, Event, Reply, ToolUse, Void, VoidCause
from experiments.differences import describe_difference
from experiments.interventions import Branch, Intervention, Moment
from experiments.messages import Roster, list_tool_calls, read_text
from experiments.providers import Buyer
from experiments.store import Purchase
from experiments.worlds import World
from sandbox.gateway.errors import error_body, parse_body
from sandbox.gateway.gateway import ItemGateway
from sandbox.gateway.provider_answers import CHAT
from sandbox.gateway.providers import Model
from sandbox.gateway.responses import Response, json_response
from sandbox.gateway.routes import Request, default_name
from sandbox.model_calls import Call
from sandbox.outcomes import PlatformFault

TOOLS_PATH = "/v1/tools"
MAX_STEPS = 500  # A team that goes past it is taken to be in a loop, and has failed.
DIGEST_LENGTH = 20


class Halted(PlatformFault):
    """The attempt can go no further. Without `void`, that is the team's own failure."""

    def __init__(self, complaint: str, cause: VoidCause | None = None) -> None:
        super().__init__(complaint)
        self.void = Void(cause, complaint) if cause else None


class Session(ItemGateway):
    """Thread-safe. `handle` raises a PlatformFault to end the attempt."""

    def __init__(
        self,
        key: str,
        branch: Branch | None,
        world: World,
        buyer: Buyer,
        models: Mapping[str, Model],
    ) -> None:
        super().__init__(models)
        self.models = models
        self.events: list[Event] = []
        self.refusal = ""  # Why the team's latest request was refused, if it was.
        self._key = key
        self._branch = branch
        self._intervention = (branch and branch.intervention) or Intervention()
        self._world = world
        self._buyer = buyer
        self._roster = Roster()
        self._lock = threading.RLock()
        self._requests: Counter[str] = Counter()  # By digest, those that the team sent,
        self._purchases: Counter[str] = Counter()  # and those that the model was asked.
        self._unasked = _index_replies(branch.base, branch.kept) if branch else {}
        self._strays: list[JsonObject] = []  # Requests that came while kept replies were unasked.
        self._noted_results: Counter[tuple[str, str]] = Counter()
        self._last_step_at = time.monotonic()

    def handle(self, method: str, path: str, body: bytes) -> Response:
        self.check_running()
        if path == TOOLS_PATH:
            return self._serve_tools(method, body)
        with self._stalls.waiting():
            response = super().handle(method, path, body)
        if method == "POST" and response.status == 200:
            self.refusal = ""
        elif method == "POST":
            self.refusal = json.loads(response.body)["error"]["message"]
        return response

    def check_running(self) -> None:
        self._buyer.check_running()

    @property
    def is_waiting(self) -> bool:
        """Whether one of the team's calls is still unanswered."""
        return self._in_flight > 0

    def describe_unasked(self) -> str | None:
        """Say which kept reply the team has not asked for, and what it sent instead."""
        if not self._unasked:
            return None
        assert self._branch
        step = min(self._unasked.values())
        replies = self._branch.base.replies
        reply = replies[step]
        lead = f"Call {list(replies).index(step) + 1} (step {step}, {reply.agent}) did not repeat"
        strays = [request for request in self._strays if request != reply.request]
        if not strays:
            return f"{lead}: the team never made it."
        same_agent = [each for each in strays if self._roster.name_sender(each) == reply.agent]
        return f"{lead}: {describe_difference(reply.request, (same_agent or strays)[0])}."

    def _answer(self, request: Request) -> Call:
        # A seed would make every fork alike, and a random one would make none repeat.
        body = {name: each for name, each in request.body.items() if name not in ("model", "seed")}
        name, fingerprint = request.body["model"], _fingerprint(body)
        if request.route != CHAT:
            # Embeddings are no steps and hold no chance, so all attempts share them.
            return self._buyer.fetch(Purchase("", fingerprint, 0), request.route, request.body)
        with self._lock:
            self._check_length()
            agent = self._roster.name_sender(body)
            self._note_own_tools(body)
            occurrence = self._requests[fingerprint]
            self._requests[fingerprint] += 1
            if kept := self._take_kept(fingerprint, occurrence):
                return self._add_reply(kept, fingerprint)
            if refused := self._find_refusal(fingerprint, occurrence):
                return refused
            self._note_stray(body)
            moment = self._describe_moment(agent, name)
        shown = self._intervention.alter_request(moment, body)
        call = self._buy(name, shown)
        if call.status != 200:
            return call
        reply = Reply(agent, body, call.response, occurrence, None, call.seconds)
        if shown != body:
            reply = replace(reply, shown=shown)
        reply = self._alter_reply(moment, reply)
        if reply.shown is not None or reply.completion != call.response:
            reply = replace(reply, seconds=self._time_altered(moment, reply))
        return self._add_reply(reply, fingerprint)

    def _take_kept(self, fingerprint: str, occurrence: int) -> Reply | None:
        step = self._unasked.pop((fingerprint, occurrence), None)
        if step is None or self._branch is None:
            return None
        return self._branch.base.replies[step]

    def _find_refusal(self, fingerprint: str, occurrence: int) -> Call | None:
        """Give a refusal that the base met and got over, so that the fork takes the same path."""
        if self._branch is None:
            return None
        call = self._buyer.find(Purchase(self._branch.base.key, fingerprint, occurrence))
        return call if call and call.status != 200 else None

    def _note_stray(self, request: JsonObject) -> None:
        """Note a request that is not kept. When all steps are kept, there should be none."""
        if self._unasked:
            self._strays.append(request)
        if self._branch and self._branch.kept >= len(self._branch.base.events):
            extra = "The run did not repeat: the team made a call after its last recorded one."
            raise Halted(self.describe_unasked() or extra, VoidCause.NOT_REPEATED)

    def _buy(self, name: str, request: JsonObject) -> Call:
        fingerprint = _fingerprint(request)
        with self._lock:
            purchase = Purchase(self._key, fingerprint, self._purchases[fingerprint])
            self._purchases[fingerprint] += 1
        call = self._buyer.fetch(purchase, CHAT, {**request, "model": name})
        choices = call.response.get("choices", ())
        if any(choice["finish_reason"] == "length" for choice in choices):
            complaint = f"The reply at step {len(self.events)} was cut by the limit on tokens."
            raise Halted(complaint, VoidCause.CUT)
        return call

    def _ask(self, name: str, request: JsonObject) -> JsonObject:
        call = self._buy(name, request)
        if call.status != 200:
            raise Halted(call.response["error"]["message"], VoidCause.REFUSED)
        message: JsonObject = call.response["choices"][0]["message"]
        return message

    def _describe_moment(self, agent: str, model_name: str) -> Moment:
        return Moment(agent, tuple(self.events), partial(self._ask, model_name))

    def _alter_reply(self, moment: Moment, reply: Reply) -> Reply:
        message = self._intervention.alter_reply(moment, reply.seen, reply.message)
        if message == reply.message:
            return reply
        choice = reply.completion["choices"][0] | {"message": message}
        return replace(reply, completion=reply.completion | {"choices": [choice]})

    def _time_altered(self, moment: Moment, reply: Reply) -> float:
        """Give a fault's step the time that it took in the sound run.

        Providers cache prompts, so a repeated request is quick and an altered prompt slow.
        """
        if self._branch and moment.step == self._branch.kept:
            return self._branch.base.replies.get(moment.step, reply).seconds
        return reply.seconds

    def _add_reply(self, reply: Reply, fingerprint: str) -> Call:
        with self._lock:
            self.events.append(reply)
            self._last_step_at = time.monotonic()
        return Call(fingerprint, reply.occurrence, 200, reply.completion)

    def _check_length(self) -> None:
        if len(self.events) >= MAX_STEPS:
            raise Halted(f"The team took {MAX_STEPS} steps without answering.")

    def _serve_tools(self, method: str, body: bytes) -> Response:
        if method == "GET":
            return json_response(200, self._world.describe())
        try:
            agent, name, arguments = _read_tool_call(body)
        except InputError as error:
            return json_response(400, error_body(str(error), "invalid_value"))
        with self._lock:
            self._check_length()
            moment = self._describe_moment(agent, default_name(self.models))
            result = self._intervention.call_tool(moment, name, arguments, self._world)
            self.events.append(ToolUse(agent, name, arguments, result.text, result.delta))
        return json_response(200, {"result": result.text})

    def _note_own_tools(self, request: JsonObject) -> None:
        """Add a step for each result of the team's own tools that no request has held before."""
        held: Counter[tuple[str, str]] = Counter()  # Some providers give many calls one id.
        for message in request["messages"]:
            if message["role"] in ("tool", "function"):
                result = message.get("tool_call_id", ""), read_text(message)
                held[result] += 1
                if held[result] > self._noted_results[result]:
                    self._noted_results[result] += 1
                    self._add_own_tool_use(*result)

    def _add_own_tool_use(self, call_id: str, result: str) -> None:
        for event in reversed(self.events):
            if isinstance(event, ToolUse):
                if event.call_id is None and event.result == result:
                    return  # The platform served it, so it is a step already.
                continue
            for call in list_tool_calls(event.message):
                if call["id"] == call_id:
                    arguments = _read_arguments(call["arguments"])
                    use = ToolUse(event.agent, call["name"], arguments, result, None, call_id)
                    self.events.append(replace(use, seconds=self._time_tool(use)))
                    return

    def _time_tool(self, use: ToolUse) -> float:
        """Give the time since the last step, or for a kept step the time that it first took."""
        step, now = len(self.events), time.monotonic()
        seconds, self._last_step_at = now - self._last_step_at, now
        if self._branch and use in self._branch.base.events[step : self._branch.kept][:1]:
            return self._branch.base.events[step].seconds
        return round(seconds, 3)


def _fingerprint(request: JsonObject) -> str:
    return digest(request)[:DIGEST_LENGTH]


def _index_replies(base: Attempt, kept: int) -> dict[tuple[str, int], int]:
    """Give the steps of the kept replies, by request and occurrence."""
    steps = {}
    for step, reply in base.replies.items():
        if step < kept:
            steps[_fingerprint(reply.request), reply.occurrence] = step
    return steps


def _read_tool_call(body: bytes) -> tuple[str, str, JsonObject]:
    match parse_body(body):
        case {"agent": str(agent), "name": str(name), "arguments": dict(arguments)}:
            return agent, name, arguments
    raise InputError("A tool call needs `agent` and `name` as strings, and `arguments`, an object.")


def _read_arguments(text: str) -> JsonObject:
    try:
        arguments = parse_body(text.encode(errors="replace"))
    except InputError:
        arguments = text
    return arguments if isinstance(arguments, dict) else {"input": arguments}
